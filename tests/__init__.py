import os
import sys

from memory.storage.cache import cache_folder

# Containers often forbid bytecode beside the source. Each child process would then compile all it imports.
if sys.dont_write_bytecode:
    sys.dont_write_bytecode = False
    sys.pycache_prefix = os.environ["PYTHONPYCACHEPREFIX"] = str(cache_folder() / "bytecode")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
