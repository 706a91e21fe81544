"""`inspect`: what is inside wheels and archives."""

import click

from publish.cli import options, terminal
from publish.cli.invocation import Command, Invocation


@click.command(cls=Command, short_help="Show what is inside, and which compilers built it.")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--suggest", is_flag=True, help="Print the configuration that is still needed.")
@options.origins
@options.archives
@options.general
@click.pass_obj
def inspect(invocation: Invocation, paths: tuple[str, ...], suggest: bool) -> None:
    """Show the libraries in wheels or archives, their licences and origins, and the compilers.

    A PATH is a wheel, a zip, tar or 7z, or a folder of them. No network is used unless an --image
    needs it. The exit code is 0 whatever the findings.
    """
    from publish.jobs import inspect as job

    artifacts = job.inspect(paths, invocation.settings, invocation.begun)
    if suggest:
        from compliance.policy.suggestion import suggested_configuration

        suggestion = suggested_configuration(artifacts)
        if invocation.json:
            terminal.show_json(artifacts=artifacts, suggestion=suggestion)
        else:
            terminal.show(suggestion)
    elif invocation.json:
        terminal.show_json(artifacts=artifacts)
    else:
        from publish.cli.output import inventory

        terminal.show(inventory.describe(artifacts))
