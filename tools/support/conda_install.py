"""Installs the conda-forge packages that a file lists, and no others, into a folder.

Their licences go into its subfolder licenses, since conda itself installs none.
"""

import argparse
import asyncio
import shutil
import tempfile
from pathlib import Path

import rattler


async def install(specs: list[str], prefix: Path, cache: Path) -> None:
    gateway = rattler.Gateway(cache_dir=cache / "index")
    subdirs = [rattler.Subdir.current(), rattler.Subdir("noarch")]
    records = []
    for spec in specs:
        found = await gateway.query(["conda-forge"], subdirs, [spec], recursive=False)
        if not (matches := [record for subdir in found for record in subdir]):
            raise SystemExit(f"conda-forge has no {spec}")
        records.append(matches[0])
    await rattler.install(records, prefix, cache_dir=cache, show_progress=False)
    for record in records:
        name = record.name.normalized
        texts = cache / f"{name}-{record.version}-{record.build}" / "info" / "licenses"
        if texts.exists():
            shutil.copytree(texts, prefix / "licenses" / name, dirs_exist_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path)
    parser.add_argument("prefix", type=Path)
    args = parser.parse_args()
    lines = args.list.read_text().splitlines()
    specs = [line for line in lines if line and not line.startswith("#")]
    args.prefix.mkdir(parents=True, exist_ok=True)
    # On the prefix's file system, so that files are linked rather than copied.
    with tempfile.TemporaryDirectory(dir=args.prefix) as cache:
        asyncio.run(install(specs, args.prefix, Path(cache)))


if __name__ == "__main__":
    main()
