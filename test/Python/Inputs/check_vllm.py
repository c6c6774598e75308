"""vLLM's own settings lead a run with tilefit to a cache of its own."""

from programs import run

# Importing the package would need a GPU's libraries.
SHOW = """
import importlib.util, runpy
[folder] = importlib.util.find_spec("vllm").submodule_search_locations
get_root = runpy.run_path(folder + "/envs.py")["environment_variables"]["VLLM_CACHE_ROOT"]
for step in [disable, enable, lambda: enable(strict=True), enable, disable]:
    step()
    print(get_root())
"""


def test_each_setting_has_its_own_root():
    plain, on, strict, on_again, plain_again = run(SHOW).splitlines()
    assert (on_again, plain_again) == (on, plain) and on != strict
    assert on.startswith(plain + "/") and strict.startswith(plain + "/")
