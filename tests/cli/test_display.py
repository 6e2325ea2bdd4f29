"""What the commands print."""

import pytest

from islands.cli.sweep_display import SweepDisplay
from islands.runs.watching.display import Display


@pytest.mark.parametrize("display", [Display, SweepDisplay])
def test_users_text_is_printed_as_it_is(display, capsys):
    with display() as shown:
        shown.say("a:ant:b [bold]c[/bold]")
    assert capsys.readouterr().err == "a:ant:b [bold]c[/bold]\n"
