"""How options reach the settings, and how `--help` lists them."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import click

from publish.cli import terminal

if TYPE_CHECKING:
    from compliance.formats.archives.head_start import HeadStart
    from publish.settings import Settings


class Invocation:
    """The shared options of this run, from before and after the command's name."""

    def __init__(self, *, json: bool, begun: HeadStart | None) -> None:
        self.json = json
        self.begun = begun
        self.verbose = False
        self.config: str | None = None
        self.given: dict[str, Any] = {}
        """The value of each `Setting` that was given, by its name."""

    @cached_property
    def settings(self) -> Settings:
        """The options, laid over the variables and the configuration file."""
        from publish.config import load_settings

        terminal.start_logging(self.verbose)
        return load_settings(self.config, **self.given)


class SharedOption(click.Option):
    """An option that sets the attribute of its name on the `Invocation`, if it is given.

    It may stand before or after the command's name. `--help` lists it under `section`.
    """

    def __init__(self, *arguments: Any, section: str = "Options", **attributes: Any) -> None:
        super().__init__(*arguments, expose_value=False, callback=self._parsed, **attributes)
        self.section = section

    def _parsed(self, context: click.Context, _: click.Parameter, value: Any) -> None:
        if context.get_parameter_source(self.name) is not click.core.ParameterSource.DEFAULT:
            self.keep(context.obj, value)

    def keep(self, invocation: Invocation, value: Any) -> None:
        """Store the value that the user gave."""
        setattr(invocation, self.name, value)


class Setting(SharedOption):
    """An option that sets the field of its name in `Settings`, whose type says how it is read."""

    def keep(self, invocation: Invocation, value: Any) -> None:
        """Store the value. A repeatable option adds to what stood before the command's name."""
        if self.multiple:
            value = (*invocation.given.get(self.name, ()), *value)
        invocation.given[self.name] = value


class Command(click.Command):
    """A command whose help lists its options in sections."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write each section, and leave out the `--no-` forms of switches."""
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                usual = "General" if "--help" in parameter.opts else "Options"
                spelling = record[0].partition(" / ")[0]
                title = getattr(parameter, "section", usual)
                sections.setdefault(title, []).append((spelling, record[1]))
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows, col_max=26)
