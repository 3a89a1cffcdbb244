"""Replace a command's previous output atomically, without touching files that it did not write."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dbayes.conditions.errors import UserError
from dbayes.conditions.io.text import decode_text
from dbayes.conditions.storage.transaction import file_transaction


@contextmanager
def stage_output_directory(
    output_directory: Path, command: str, list_optional_names: Callable[[], Iterable[str]] = tuple
) -> Iterator[Path]:
    """Yield an empty staging directory, whose files replace those that `command` last wrote in `output_directory`.

    `list_optional_names` lists the files that the command writes only sometimes. It is used if the output list is
    missing.
    """
    with file_transaction(output_directory) as transaction:
        staging_directory = transaction.make_temporary_path(output_directory)
        staging_directory.mkdir()
        yield staging_directory
        names = _list_relative_paths(staging_directory)
        list_name = get_output_list_name(command)
        previous_names = list_previous_outputs(output_directory, list_name, names, list_optional_names)
        if conflicting_names := [
            name for name in names if (output_directory / name).exists() and name not in previous_names
        ]:
            raise UserError(
                f"{output_directory / conflicting_names[0]} was not written by 'dbayes {command}', and would be "
                "replaced. Nothing was changed. Move it, or choose another directory with --out."
            )
        (staging_directory / list_name).write_text("\n".join(names), encoding="utf-8")
        for name in sorted(previous_names):
            transaction.stage_removal(output_directory / name)
        for name in (list_name, *names):
            transaction.stage_move(staging_directory / name, output_directory / name)


def get_output_list_name(command: str) -> str:
    """Return the name of the hidden file that lists the outputs of `command`."""
    return f".written-by-{command}"


def _list_relative_paths(directory: Path) -> list[str]:
    return sorted(path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file())


def list_previous_outputs(
    output_directory: Path, list_name: str, names: list[str], list_optional_names: Callable[[], Iterable[str]]
) -> set[str]:
    """List the relative paths in the output list `list_name`. If it is missing, infer them from `names`."""
    if (output_directory / list_name).exists():
        listed_names = decode_text(
            (output_directory / list_name).read_bytes(), output_directory / list_name, "Delete it, and try again."
        ).splitlines()
        return {name for name in listed_names if name and not Path(name).anchor and ".." not in Path(name).parts}
    # A copy of the directory may lack the hidden list. If most of the tables exist, assume that dbayes wrote them.
    table_names = [name for name in names if name.startswith("tables/")]
    if len([name for name in table_names if (output_directory / name).exists()]) > len(table_names) / 2:
        return {*names, *list_optional_names()}
    return set()
