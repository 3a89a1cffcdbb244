"""Command declarations. Each imports its implementation lazily, so that --help, check and status start quickly."""

from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dbayes.analysis.parallel import validate_n_jobs
from dbayes.conditions.errors import UserError
from dbayes.conditions.storage.current_study import PROTOCOL_FILE_NAME, find_current_study
from dbayes.experiment.cli.command_log import start_log

app = typer.Typer(
    help="Run and analyse the estimation and decision tasks of Ota & Maloney (2024). To try it: dbayes pilot",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _resolve_study(path: Path | None) -> Path:
    """Return the validated study directory: `path`, or the current study if `path` is None."""
    from dbayes.conditions.storage.paths import validate_study_directory

    return validate_study_directory(_resolve_data_path(path))


def _resolve_data_path(path: Path | None) -> Path:
    if data_path := path or find_current_study():
        return _expand_home(data_path)
    raise UserError(
        "No study found in the current directory. Run this command in a study directory, or pass its path (see "
        f'--help). To create a study: dbayes new "{Path.home() / "Documents" / "my-study"}"'
    )


def _expand_home(path: Path) -> Path:
    """Expand ~, which Windows shells pass through unchanged."""
    return path.expanduser()


def _resolve_protocol_source(source: str | None, study_directory: Path | None) -> str:
    """Return `source` if it is set, else the study's protocol file if it exists, else "paper"."""
    return source or (
        str(study_directory / PROTOCOL_FILE_NAME)
        if study_directory and (study_directory / PROTOCOL_FILE_NAME).exists()
        else "paper"
    )


PROTOCOL_HELP = "A bundled protocol (paper, paper-as-run, pilot, ...) or a YAML file."
STUDY_PROTOCOL_HELP = f"{PROTOCOL_HELP} [default: the study's protocol, or else paper]"
CURRENT_STUDY_HELP = "[default: the current study]"
Protocol = Annotated[str, Option(help=PROTOCOL_HELP)]
StudyProtocol = Annotated[str | None, Option(help=STUDY_PROTOCOL_HELP)]
Data = Annotated[Path, Option(help="The study directory.", callback=_resolve_study)]
StudyData = Annotated[Path | None, Option(help=f"The study directory. {CURRENT_STUDY_HELP}")]
DataPath = Annotated[Path | None, Argument(help=f"A study directory or a participant directory. {CURRENT_STUDY_HELP}")]
Backup = Annotated[Path | None, Option(help="A new directory on another drive, updated after each sitting.")]
Rig = Annotated[str | None, Option(help="A rig profile's name or file. [default: the latest calibration]")]
NominalRig = Annotated[str, Option(help="The rig profile whose screen is imitated.")]
Seed = Annotated[int | None, Option(min=0, help="Fixes the stimuli. [default: a new one, which is stored]")]
FixedSeed = Annotated[int, Option(min=0, help="The same seed gives the same results.")]
Group = Annotated[str | None, Option(metavar="NAME", help="If the protocol has groups. [default: the smallest]")]
Session = Annotated[str | None, Option(metavar="NAME", help="If the protocol has sessions. [default: the next]")]
AnalysedGroup = Annotated[str | None, Option(help="One group by its name; or a number, if designs differ.")]
Pool = Annotated[bool, Option("--pool", help="Pool all sessions of one design, whatever else differs.")]
Covariates = Annotated[
    str | None,
    Option(help="The columns of participants.csv to use, as in group,age,diagnosis:categorical. [default: group]"),
]
MissingCodes = Annotated[
    list[str] | None, Option(metavar="[COLUMN=]CODE", help="A code that means no value, such as -999 or age=999.")
]
Override = Annotated[list[str] | None, Option(metavar="CHECK", help="Continue even if this pre-flight check fails.")]
Observers = Annotated[
    list[str] | None, Option(metavar="NAME", help="A model, such as llo or max_point; one for each task.")
]
Parameters = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", help="Such as gamma=0.8, or paid:w=0.4 for one group or session.")
]
WorkerCount = Annotated[
    int | None,
    Option(
        "--n-jobs",
        help="Worker processes; -1 for one per core. [default: up to 4]",
        callback=lambda value: validate_n_jobs(value, "--n-jobs"),
    ),
]
Models = Annotated[Path | None, Option(exists=True, dir_okay=False, help="A Python file with your own models.")]
PaperDirectory = Annotated[Path, Argument(help="The directory with the authors' dat_percep.mat and dat_decision.mat.")]


def _print_version(requested: bool) -> None:
    if requested:
        print(f"dbayes {version('dbayes')}")
        raise typer.Exit


@app.callback()
def _handle_global_options(
    context: typer.Context,
    _version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Declare the options that precede the command, and start the command's log."""
    start_log(context.invoked_subcommand or "dbayes")


@app.command()
def pilot(
    protocol: Protocol = "pilot",
    data: Data = Path("pilots"),
    rig: NominalRig = "paper",
    seed: Seed = None,
    watch: Observers = None,
    param: Parameters = None,
    group: Group = None,
    session: Session = None,
) -> None:
    """A short session with the mouse in a window, then its report."""
    from dbayes.experiment.cli.pilot import run_pilot

    run_pilot(protocol, rig, data, seed, watch or [], param or [], group, session)


@app.command()
def demo(data: Data = Path("demo")) -> None:
    """Simulated participants and their report; needs no display."""
    from dbayes.experiment.cli.simulate import run_demo

    run_demo(data)


@app.command()
def calibrate(
    name: Annotated[str, Option(help="The name of the rig profile.")] = "lab",
    tablet_mm: Annotated[str | None, Option(metavar="WxH", help="Active area, if not an Intuos Pro.")] = None,
    viewing_distance_mm: Annotated[float, Option(min=100, max=2000, help="From eye to screen.")] = 600,
) -> None:
    """Measure this computer's screen, pen and sound."""
    from dbayes.experiment.cli.calibrate import calibrate_rig

    calibrate_rig(name, tablet_mm, viewing_distance_mm)


@app.command()
def test_rig(
    rig: Rig = None,
    rounds: Annotated[int, Option(min=1, max=1000, help="Rounds of ten taps.")] = 30,
    photodiode: Annotated[bool, Option("--photodiode", help="Light a patch in a corner after each tap.")] = False,
    out: Annotated[Path, Option(help="The output directory.")] = Path(),
) -> None:
    """Test this computer's pen, frames, memory and sound, in five minutes."""
    from dbayes.experiment.cli.enrolment import load_study_protocol
    from dbayes.experiment.cli.rig_test import run_rig_test

    run_rig_test(load_study_protocol(find_current_study()), rig, rounds, photodiode, out)


@app.command()
def check(
    protocol: Annotated[str | None, Argument(help=STUDY_PROTOCOL_HELP)] = None,
    preflight: Annotated[bool, Option("--preflight", help="Also test the screen, sound and storage.")] = False,
    rig: Annotated[str | None, Option(help="Test this rig profile; implies --preflight, unless previewing.")] = None,
    preview: Annotated[bool, Option("--preview", help="Draw every screen as a PNG file.")] = False,
    out: Annotated[Path, Option(help="The output directory for --preview.")] = Path("preview"),
    data: StudyData = None,
    override: Override = None,
) -> None:
    """Validate a protocol, and print its blocks and duration."""
    from dbayes.experiment.cli.check import check_protocol

    check_protocol(
        protocol,
        rig,
        preflight,
        out if preview else None,
        _resolve_study(data) if data else find_current_study(),
        override or [],
    )


@app.command()
def new(
    directory: Annotated[Path, Argument(help="A new directory, outside the dbayes directory.")],
    protocol: Protocol = "paper",
    backup: Backup = None,
) -> None:
    """Create a study in a new directory."""
    from dbayes.experiment.cli.new import create_study

    create_study(_expand_home(directory), protocol, backup and _expand_home(backup))


@app.command()
def run(
    participant: Annotated[str | None, Option(metavar="ID", help="Letters and digits; asked for if left out.")] = None,
    protocol: StudyProtocol = None,
    rig: Rig = None,
    data: StudyData = None,
    seed: Seed = None,
    resume: Annotated[bool, Option("--resume", help="Continue from the first unfinished trial.")] = False,
    task: Annotated[str | None, Option(help="Run only estimation or only decision today.")] = None,
    order: Annotated[int | None, Option(help="The order of blocks. [default: the least used]")] = None,
    group: Group = None,
    session: Session = None,
    override: Override = None,
) -> None:
    """A lab session, full screen. P pauses; Escape stops."""
    from dbayes.experiment.cli.enrolment import SessionOptions
    from dbayes.experiment.cli.run import run_session

    run_session(
        participant,
        _resolve_study(data),
        SessionOptions(protocol, rig, seed, order, group, session),
        resume,
        task,
        override or [],
    )


@app.command()
def status(study: DataPath = None) -> None:
    """Each participant's progress, order, quality and payment."""
    from dbayes.experiment.cli.status import print_status

    print_status(_resolve_data_path(study))


@app.command()
def backup(data: StudyData = None, to: Backup = None) -> None:
    """Set the study's backup directory, or update the backup."""
    from dbayes.experiment.cli.maintenance import run_backup

    run_backup(_resolve_study(data), to and _expand_home(to))


@app.command()
def repair(data: StudyData = None) -> None:
    """Merge pending trials (after a locked file or a full disk) into their logs."""
    from dbayes.experiment.cli.maintenance import repair_study

    repair_study(_resolve_study(data))


@app.command()
def rename(
    old: Annotated[str, Argument(help="The ID as it was typed.")],
    new: Annotated[str, Argument(help="The correct ID.")],
    data: StudyData = None,
) -> None:
    """Correct a participant's ID, in the study and its backup."""
    from dbayes.experiment.cli.corrections import rename_participant

    rename_participant(old, new, _resolve_study(data))


@app.command()
def withdraw(
    participant: Annotated[str, Argument(metavar="ID", help="Whose data to erase.")],
    data: StudyData = None,
    yes: Annotated[bool, Option("--yes", help="Skip the confirmation prompt.")] = False,
) -> None:
    """Erase a participant's data from the study, its results and its backup."""
    from dbayes.experiment.cli.corrections import withdraw_participant

    withdraw_participant(participant, _resolve_study(data), yes)


@app.command()
def analyze(
    path: DataPath = None,
    out: Annotated[Path | None, Option(help="The output directory. [default: 'results' in the study]")] = None,
    as_published: Annotated[bool, Option("--as-published", help="Follow the authors' conventions.")] = False,
    report: Annotated[bool, Option(help="Draw the figures and the report as well as the tables.")] = True,
    models: Models = None,
    group: AnalysedGroup = None,
    covariates: Covariates = None,
    missing: MissingCodes = None,
    pool: Pool = False,
    open_report: Annotated[bool, Option("--open", help="Open the report in the browser.")] = False,
    n_jobs: WorkerCount = None,
) -> None:
    """Fit the models, and write tables, figures and a report."""
    from dbayes.experiment.cli.analyze import run_analysis
    from dbayes.experiment.cli.terminal import open_in_browser

    report_path = run_analysis(
        _resolve_data_path(path),
        out,
        as_published,
        report,
        models,
        group,
        pool,
        covariates,
        n_jobs,
        missing=missing or [],
    )
    if open_report and report:
        open_in_browser(report_path)


@app.command()
def simulate(
    data: Data,
    observer: Observers = None,
    param: Parameters = None,
    participants: Annotated[int, Option(min=1, max=10_000, help="The number of participants.")] = 1,
    protocol: StudyProtocol = None,
    rig: NominalRig = "paper",
    seed: FixedSeed = 0,
    models: Models = None,
    n_jobs: WorkerCount = None,
) -> None:
    """Write sessions of simulated participants."""
    from dbayes.experiment.cli.simulate import simulate_participants

    simulate_participants(
        data,
        observer or [],
        param or [],
        participants,
        _resolve_protocol_source(protocol, data),
        rig,
        seed,
        models,
        n_jobs,
    )


@app.command()
def power(
    protocol: StudyProtocol = None,
    participants: Annotated[str, Option(help="Study sizes to try.")] = "8,12,17,24",
    scale: Annotated[str, Option(help="Multiples of the protocol's trial counts to try.")] = "0.5,1",
    studies: Annotated[int, Option(min=2, max=100_000, help="Simulated studies for each scale.")] = 500,
    observer: Observers = None,
    param: Parameters = None,
    models: Models = None,
    seed: FixedSeed = 0,
    out: Annotated[Path, Option(help="The output directory.")] = Path("power"),
    contrast: Annotated[list[str] | None, Option(metavar="w", help="Compare this between groups and sessions.")] = None,
    test: Annotated[list[str] | None, Option(metavar='"w<1"', help="Test a parameter against a value.")] = None,
    width: Annotated[list[str] | None, Option(metavar="w=0.1", help="Get a 95 % interval this narrow.")] = None,
    n_jobs: WorkerCount = None,
) -> None:
    """How many participants and trials does a protocol need?"""
    from dbayes.experiment.cli.power import estimate_power

    estimate_power(
        _resolve_protocol_source(protocol, find_current_study()),
        participants,
        scale,
        studies,
        observer or [],
        param or [],
        models,
        seed,
        out,
        {"contrast": contrast or [], "test": test or [], "width": width or []},
        n_jobs,
    )


@app.command()
def replay(
    path: DataPath = None,
    participant: Annotated[str | None, Option(metavar="ID", help="The participant, if there are several.")] = None,
    session: Annotated[str | None, Option(metavar="NAME", help="The session, if there are several.")] = None,
    task: Annotated[str | None, Option(help="estimation or decision. [default: decision]")] = None,
    trial: Annotated[int, Option(help="Trial number within the task.")] = 1,
    out: Annotated[Path | None, Option(help="A .png strip or .gif animation, instead of a window.")] = None,
    verify: Annotated[bool, Option("--verify", help="Check every logged trial against the pen trace.")] = False,
) -> None:
    """Watch a logged trial, with the models' set points drawn in."""
    from dbayes.experiment.cli.replay import run_replay

    run_replay(_resolve_data_path(path), participant, session, task, trial, out, verify)


@app.command("import")
def import_trials(
    files: Annotated[list[Path], Argument(exists=True, help="CSV files, or a directory of them, or an export.")],
    data: Data,
    protocol: Annotated[str | None, Option(help=f"What was run. {PROTOCOL_HELP}")] = None,
    column: Annotated[
        list[str] | None, Option(metavar="OURS=YOURS", help="Such as set_point_mm=response, or rt_s=rt*0.001.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help='Only these rows: task=response, or "block!=0".')
    ] = None,
    missing: MissingCodes = None,
    id_from_name: Annotated[
        str | None, Option(metavar="PATTERN", help='Take the ID from each file\'s name, as in "sub-{id}".')
    ] = None,
    confirm_direction: Annotated[
        bool, Option("--confirm-direction", help="Accept dots whose sign seems to be inverted.")
    ] = False,
) -> None:
    """Import trials from another program."""
    from dbayes.analysis.io.import_options import ImportOptions
    from dbayes.experiment.cli.exchange import import_trials

    options = ImportOptions.from_options(column or [], where or [], missing or [], id_from_name, confirm_direction)
    import_trials(files, protocol, data, options)


@app.command()
def export(
    path: DataPath = None,
    out: Annotated[Path | None, Option(help="The output directory. [default: 'export' in the study]")] = None,
    group: AnalysedGroup = None,
    pool: Pool = False,
    covariates: Covariates = None,
    missing: MissingCodes = None,
    keep: Annotated[
        str | None, Option(help="Unused columns of an import or of participants.csv to include, as in browser,site.")
    ] = None,
) -> None:
    """All trials, all dots and one wide row a participant, for R and JASP."""
    from dbayes.experiment.cli.exchange import export_study

    export_study(_resolve_data_path(path), out, group, pool, covariates, missing or [], keep)


@app.command()
def import_paper(directory: PaperDirectory, data: Data) -> None:
    """Convert the authors' data into a study directory."""
    from dbayes.experiment.cli.paper import import_paper_data

    import_paper_data(directory, data)


@app.command()
def reproduce(
    directory: PaperDirectory,
    out: Annotated[Path | None, Option(help="Also write the table and a report here.")] = None,
) -> None:
    """The paper's numbers beside ours, from the authors' data."""
    from dbayes.experiment.cli.paper import reproduce_paper

    reproduce_paper(directory, out)
