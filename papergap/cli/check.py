"""`papergap check` and `papergap record`."""

import sys
from pathlib import Path
from typing import Any

import click

from papergap.catalogue.audit import find
from papergap.cli.shared import FILE, FOLDER, json_option, name_and_value, seed_option
from papergap.errors import InputError
from papergap.files import check_writable, to_json

python_option = click.option("--python", metavar="PATH", help="The interpreter that runs it, if it needs another.")
timeout_option = click.option(
    "--timeout",
    type=click.IntRange(1, 86_400),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="For its import, and for each probe.",
)


@click.command()
@click.argument("model")
@click.argument("candidate")
@click.option("--against", type=click.Choice(["official", "paper"]), default="official", show_default=True)
@click.option("--waivers", type=FILE, help="A TOML file of accepted departures, each with its reason.")
@click.option("--weights", type=FILE, help="A state dict of the authors' class, as one more probe.")
@click.option("--argument", "pairs", multiple=True, metavar="NAME=VALUE", help="What --weights was made with.")
@python_option
@timeout_option
@seed_option
@json_option
@click.option("--markdown", is_flag=True, help="Print Markdown.")
@click.option("--save", type=FOLDER, help="Keep the verdict in this folder's ports.json, and render ports.md.")
@click.option("--label", help="The name of the saved verdict.  [default: the candidate's file and class]")
@click.option("--origin", default="", help="The repository or package of the saved port.")
@click.option("--revision", default="", help="Its commit or version.")
@click.option("--note", default="", help="A remark on it.")
def check(
    model: str,
    candidate: str,
    pairs: tuple[str, ...],
    as_json: bool,
    markdown: bool,
    save: Path | None,
    label: str | None,
    origin: str,
    revision: str,
    note: str,
    **options: Any,
) -> None:
    """Compare a port of MODEL with the authors' code, and name what differs.

    CANDIDATE is FILE.py:NAME or package.module:NAME, a class with the authors' constructor, state keys and call;
    or a trace, or a folder of traces. Checking a class runs its code. The exit status is 1 if the port differs.
    """
    find(model)
    if as_json and markdown:
        raise InputError("choose one of --json and --markdown")

    from papergap.gate import checking
    from papergap.report import ports_page, verdict_text

    if save:
        ports_page.PORTS.check_destination(save)
    verdict = checking.check(model, candidate, arguments=dict(map(name_and_value, pairs)), **options).as_json()
    render = to_json if as_json else verdict_text.as_markdown if markdown else verdict_text.as_text
    click.echo(render(verdict), nl=False)
    verdict_text.add_to_step_summary(verdict)
    if save:
        about = {"label": label or Path(candidate).name, "origin": origin, "revision": revision, "note": note}
        ports_page.save_port(save, about, verdict)
    sys.exit(0 if verdict["passed"] else 1)


@click.command()
@click.argument("model")
@click.argument("candidate", required=False)
@click.option("--out", type=FOLDER, required=True, help="The folder for the traces, one for each probe.")
@python_option
@timeout_option
@seed_option
def record(model: str, candidate: str | None, out: Path, **options: Any) -> None:
    """Write the traces of an implementation of MODEL, which `papergap check MODEL FOLDER` reads.

    CANDIDATE is FILE.py:NAME or package.module:NAME, and its code is run. Without it the files hold only weights and
    inputs, for a port in another framework to add its results to.
    """
    find(model)
    check_writable(out)

    from papergap.gate import checking
    from papergap.gate.traces import write_traces
    from papergap.report.verdict_text import problem_lines

    evidence = checking.record(model, candidate, **options)
    if evidence.problems:
        lines = problem_lines([vars(problem) for problem in evidence.problems])
        raise click.ClickException("\n".join(["nothing was written.", *lines]))
    write_traces(out, evidence.traces)
    click.echo("\n".join(str(out / f"{trace.name}.npz") for trace in evidence.traces))
