"""The terminal gets what it can show."""

import os
import re
import shlex
import subprocess
import sys
import threading

import pexpect
import pytest
from rich.cells import cell_len

from kbc.commands import cli
from kbc.commands.progress_display import progress_display
from kbc.runtime import progress

KBC = [sys.executable, "-m", "kbc"]


@pytest.mark.parametrize("environment", [{"LC_ALL": "C"}, {"PYTHONIOENCODING": "ascii"}, {"PYTHONIOENCODING": "gbk"}])
def test_piped_output_is_plain_and_quiet_in_any_locale(demo, environment):
    result = subprocess.run([*KBC, "--demo", "status"], env=os.environ | environment, capture_output=True, check=True)
    assert b"subjects without it" in result.stdout
    assert b"\x1b" not in result.stdout
    assert all(line.endswith((b"...", b"left")) for line in result.stderr.splitlines())


def test_no_color_is_honoured_on_a_terminal(demo):
    environment = os.environ | {"NO_COLOR": "1", "TERM": "xterm-256color"}
    shown = pexpect.run(shlex.join([*KBC, "--demo", "status"]), env=environment).decode()
    assert "proposals" in shown
    assert not re.search(r"\x1b\[(\d+;)*[349]\d[;m]", shown)


def test_the_shell_can_complete_commands_and_choices():
    asked = {"_KBC_COMPLETE": "bash_complete", "COMP_WORDS": "kbc propose --model n", "COMP_CWORD": "3"}
    assert subprocess.run(KBC, env=os.environ | asked, capture_output=True, text=True).stdout == "plain,ntn\n"


@pytest.mark.parametrize(
    "command", ["propose -r 属 -r 目 --dry-run", "explain 麻婆豆腐 门 脊索动物门", "concepts", "concepts 鳞翅目"]
)
def test_output_fits_80_columns(demo, command):
    environment = os.environ | {"TERM": "dumb", "COLUMNS": "80"}
    terminal = pexpect.spawn(
        KBC[0], [*KBC[1:], "--demo", *command.split()], env=environment, encoding="utf-8", timeout=120
    )
    lines = terminal.read().splitlines()
    assert lines[-1].startswith("Next: kbc --demo")
    assert [line for line in lines if cell_len(line) > 80 and "kbc --demo" not in line] == []


def test_the_help_cuts_no_summary_short_and_describes_every_option(kbc):
    shown = kbc("--help")
    assert [name for name in cli.commands if not re.search(rf"^  {name} +\w.*\w\.$", shown, re.MULTILINE)] == []
    options = [option for command in cli.commands.values() for option in command.params if option.opts[0][0] == "-"]
    assert [option.name for option in options if not option.help] == []


def test_an_errors_advice_stays_with_the_demo(demo, kbc):
    assert "Did you mean 菜系? `kbc --demo status`" in kbc("--demo", "propose", "-r", "菜系别", fails=True)


def test_an_error_in_a_loop_leaves_no_progress_thread():
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError), progress.reporting_to(progress_display()):
        numbers = progress.track("Dividing", [1, 0])
        sum(1 / number for number in numbers)
    assert set(threading.enumerate()) <= before


def test_json_has_null_for_a_number_that_it_cannot_hold(base, kbc):
    assert kbc("query", "RETURN [0.0 / 0, -1.0 / 0, 'NaN'] AS x", "--json") == [{"x": [None, None, "NaN"]}]
