"""Makes, in the current folder, stand-ins for what the three sites have and the containers lack."""
import sys
from pathlib import Path

import software

software.wheel("torch", {"torch.py": """import os
class cuda:
    def is_available():
        return bool(os.environ.get("CUDA_VISIBLE_DEVICES"))
"""})
# This one lends the venv Debian's JupyterLab, which is the real one.
software.wheel("jupyterlab", {"debian.pth": "/usr/lib/python3/dist-packages\n"})
software.write("modules/python/3.lua", f'setenv("PIP_FIND_LINKS", "{Path.cwd()}/wheels")\n')
software.write("bin/nvidia-smi", '#!/bin/sh\necho "GPU ${CUDA_VISIBLE_DEVICES:?}"\n').chmod(0o755)
software.channel()
software.registry(software.container(), port=int(sys.argv[1]))
