import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from graphs import SAMPLE

ROOT = Path(__file__).parent.parent


@pytest.mark.skipif(not shutil.which("uv"), reason="uv is not on PATH")
def test_the_installed_wheel_runs_the_main_job_outside_the_checkout(base, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    subprocess.run(
        ["uv", "pip", "install", "-q", "--no-deps", "--python", sys.executable, "--target", site, source], check=True
    )
    assert {path.name for path in site.iterdir() if path.is_dir() and "-" not in path.name} == {"kbc", "bin"}

    def installed(*arguments):
        code = "import kbc.cypher.browser as b, kbc.commands as c\n"
        code += "assert 'site' in b.__file__ and b.saved_queries(); c.main()"
        command = [sys.executable, "-c", code, *arguments, "--json"]
        environment = os.environ | {"PYTHONPATH": str(site)}
        return json.loads(
            subprocess.run(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, check=True).stdout
        )

    assert installed("import", site / "kbc" / "examples" / "infobox.tsv")["added"] == len(SAMPLE)
    assert installed("propose", "--relation", "门", "--model", "ntn")["proposals"]
