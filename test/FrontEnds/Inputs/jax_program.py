"""`jax_program.py KERNEL` compiles one for a Hopper GPU, and runs it if there is one.

$PRELUDE is more of the program, which runs once JAX is imported.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HAS_GPU = bool(shutil.which("nvidia-smi")) and "JAX_PLATFORMS" not in os.environ
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
if not HAS_GPU:
    os.environ |= {"JAX_PLATFORMS": "cpu", "JAX_SKIP_CUDA_CONSTRAINTS_CHECK": "1"}
if os.environ.get("ENABLE") == "first":
    __import__("tilefit").enable()

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
from harness import measure_spills  # noqa: E402
from jax.experimental import pallas as pl  # noqa: E402
from jax.experimental import topologies  # noqa: E402
from xla_executable import find_cubins  # noqa: E402

HOPPER = """
platform_name: "CUDA"
device_description_str: "NVIDIA H100 80GB HBM3"
dnn_version_info { major: 9 minor: 10 }
gpu_device_info {
  cuda_compute_capability { major: 9 feature_extension: ACCELERATED_FEATURES }
  core_count: 132 fpus_per_core: 128 clock_rate_ghz: 2
  threads_per_warp: 32 threads_per_block_limit: 1024 threads_per_core_limit: 2048
  block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535
  registers_per_core_limit: 65536 registers_per_block_limit: 65536
  shared_memory_per_block: 49152 shared_memory_per_block_optin: 232448
  shared_memory_per_core: 233472 l2_cache_size: 50000000
  device_memory_size: 80000000000 memory_bandwidth: 3000000000000
}"""
ROWS, WIDTH = 1024, 16384
FLAT = jax.ShapeDtypeStruct((ROWS * WIDTH,), jnp.bfloat16)


def gate_gradients(*tiles):
    """Of gelu(x) * y. A whole row of each is too much for four warps."""
    x, y, up = (tile.astype(jnp.float32) for tile in tiles)
    t = jnp.tanh(0.79 * (x + 0.044 * x * x * x))
    slope = 0.5 * (1 + t) + 0.5 * x * (1 - t * t) * (0.79 * (1 + 0.134 * x * x))
    results = up * y * slope, up * (0.5 * x * (1 + t))
    return [result.astype(jnp.bfloat16) for result in results]


def triton():
    from jax.experimental.pallas.triton import CompilerParams

    def gate(x, y, up, dx, dy):
        dx[...], dy[...] = gate_gradients(x[...], y[...], up[...])

    row = pl.BlockSpec((WIDTH,), lambda index: (index,))
    return pl.pallas_call(
        gate,
        (FLAT, FLAT),
        grid=(ROWS,),
        in_specs=[row] * 3,
        out_specs=[row] * 2,
        compiler_params=CompilerParams(num_warps=4),
        name="gate",
    ), [FLAT] * 3


def mosaic():
    from jax.experimental.pallas import mosaic_gpu as gpu

    def gate(x, y, up, dx, dy):
        row = pl.ds(jax.lax.axis_index("row") * WIDTH, WIDTH)
        how = {"layout": gpu.Layout.WG_STRIDED((WIDTH,), 8), "optimized": False}
        tiles = [gpu.load(array.at[row], **how) for array in (x, y, up)]
        dx[row], dy[row] = gate_gradients(*tiles)

    kernel = gpu.kernel(gate, out_type=(FLAT, FLAT), grid=(ROWS,), grid_names=("row",))
    return kernel, [FLAT] * 3


def fusion():
    """Nothing to gain. It calls routines of libdevice's and of ptxas's."""
    jax.config.update("jax_enable_x64", True)
    shape = jax.ShapeDtypeStruct((4096,), jnp.float64)
    return lambda x, y: [jnp.sin(x) / jnp.sqrt(y * y + 1)], [shape] * 2


def product():
    """XLA's autotuner times many kernels for this."""
    shape = jax.ShapeDtypeStruct((512, 512), jnp.bfloat16)
    return lambda x, y: [x @ (y * y)], [shape] * 2


def build():
    if HAS_GPU or "ON_CPU" in os.environ:
        device = jax.devices()[0]
    else:
        jax.devices()
        [device] = topologies.get_topology_desc(
            platform="cuda", target_config=HOPPER, topology="1x1x1"
        ).devices
    mesh = jax.sharding.Mesh([device], ["all"])
    where = jax.NamedSharding(mesh, jax.P())
    inputs = [jax.ShapeDtypeStruct(s.shape, s.dtype, sharding=where) for s in shapes]
    with jax.sharding.use_abstract_mesh(mesh.abstract_mesh):
        return jitted.lower(*inputs).compile()


def digest(parts):
    return hashlib.sha256(b"".join(parts)).hexdigest()


def disassemble(cubin):
    Path("kernel.cubin").write_bytes(cubin)
    listing = subprocess.check_output(["cuobjdump", "-sass", "kernel.cubin"])
    return b"".join(line for line in listing.splitlines() if b"/* 0x" in line)


events, compiler_options, path = [], {}, os.environ["PATH"]
jax.monitoring.register_event_listener(lambda name, **_: events.append(name))
jax.config.update("jax_compilation_cache_dir", os.path.abspath("jax cache"))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
exec(os.environ.get("PRELUDE", ""))

function, shapes = globals()[sys.argv[1]]()
jitted = jax.jit(function, compiler_options=compiler_options)
if os.environ.get("ENABLE") == "late":
    build()
    __import__("tilefit").enable()
compiled = build()
cubins = list(find_cubins(compiled.runtime_executable().serialize()))
said = {
    "spills": sum(map(measure_spills, cubins)),
    "was_cached": "/jax/compilation_cache/cache_hits" in events,
    "keeps_path": subprocess.check_output(["printenv", "PATH"], text=True)[:-1] == path,
}
if sys.argv[1] == "fusion":
    said["code"] = [digest([disassemble(cubin)]) for cubin in cubins]
if HAS_GPU:
    random = np.random.default_rng(0)
    arrays = [random.standard_normal(s.shape, "f").astype(s.dtype) for s in shapes]
    said["bits"] = digest(np.asarray(part).tobytes() for part in compiled(*arrays))
print(json.dumps(said))
