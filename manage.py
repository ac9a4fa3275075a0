#!/usr/bin/env python
import os
import sys
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__":
    venv = Path(__file__).resolve().parent / ".venv"
    if not all(map(find_spec, ("django", "leaflet", "numba"))):
        # So that `python manage.py` works without activating what `make` built.
        if Path(sys.prefix).resolve() == venv.resolve() or not (venv / "bin/python").exists():
            sys.exit("World Maps is not installed yet. Run 'make install' first.")
        os.execv(venv / "bin/python", [str(venv / "bin/python"), *sys.argv])

    from frontend.cli import main

    main()
