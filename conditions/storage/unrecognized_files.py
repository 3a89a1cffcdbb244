"""Detection of files that are in a study directory, but that dbayes does not read."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from dbayes.conditions.storage import exclusions
from dbayes.conditions.storage.current_study import PARTICIPANTS_FILE_NAME
from dbayes.conditions.storage.paths import MANIFEST_SUFFIX, SessionFiles, parse_participant_id

# `dbayes pilot` and `dbayes demo` create separate studies with these names in the working directory.
_NESTED_STUDY_NAMES = ("pilots", "demo")
# A file with another extension, or a sync client's conflict copy, that could be mistaken for one that is read.
_LOOKALIKE_PATTERNS = {
    r".*exclusions.*\.ya?ml": exclusions.FILE_NAME,
    r".*participants.*\.(csv|tsv|txt|xlsx?|ods)": PARTICIPANTS_FILE_NAME,
}


def find_unrecognized_session_files(files: SessionFiles) -> Iterator[str]:
    """Yield a warning per unrecognized file, such as a sync client's conflict copy, which may have extra trials."""
    expected_names = [path.name for path in (files.manifest, files.stimuli, *files.logs)]
    for path in sorted(files.directory.iterdir()):
        # `path.stem` matches auxiliary files, whose name is a log's name plus a suffix such as `.pending`.
        if path.is_dir() or _is_system_file(path) or path.name in expected_names or path.stem in expected_names:
            continue
        if (owner := SessionFiles.from_file(path)) and owner != files and owner.manifest.exists():
            continue  # The file belongs to another session in this directory.
        if original_names := [name for name in expected_names if Path(name).stem in path.name]:
            yield (
                f"{path.name} is not read, but appears to be a copy of {original_names[0]}. If it has more trials, "
                "rename it to that name; otherwise move it out of the study."
            )
        elif files.session_number == 1:  # Sessions share the directory, so only the first reports the file.
            yield f"{path.name} is not one of this participant's files, and is not read."


def find_unrecognized_study_files(study: Path, sessions: list[SessionFiles]) -> Iterator[str]:
    """Yield a warning per misplaced session and unrecognized file. `sessions` must list all sessions of `study`."""
    session_directories = {files.directory.resolve() for files in sessions}
    for manifest_path in sorted(study.rglob(f"subject-*{MANIFEST_SUFFIX}")):
        is_in_nested_study = manifest_path.relative_to(study).parts[0] in _NESTED_STUDY_NAMES
        if manifest_path.parent.resolve() not in session_directories and not is_in_nested_study:
            session_directories.add(manifest_path.parent.resolve())
            expected_directory = SessionFiles.from_study(study, parse_participant_id(manifest_path)).directory
            yield (
                f"{manifest_path.parent} contains a session that is not read from that location. To include it, move "
                f"its files to {expected_directory}; if it is a redundant copy, move it out of the study."
            )
    for directory, _subdirectories, names in sorted(os.walk(study / "data")):
        if Path(directory).resolve() not in session_directories:
            for name in sorted(names):
                if not _is_system_file(Path(name)):
                    yield f"{Path(directory, name)} belongs to no session, and is not read."
    for path in sorted(study.glob("*.*")):
        for pattern, expected_name in _LOOKALIKE_PATTERNS.items():
            # On Windows, a name that differs only in case is the expected file.
            is_expected = (study / expected_name).exists() and path.name.lower() == expected_name
            if re.fullmatch(pattern, path.name, re.IGNORECASE) and not is_expected and not _is_system_file(path):
                yield f"{path.name} is not read. Save any valid entries in {expected_name}, and remove it."


def _is_system_file(path: Path) -> bool:
    """Return whether `path` is a lock or metadata file of Excel, LibreOffice, Windows or macOS."""
    return path.name.startswith((".", "~")) or path.name.lower() in ("thumbs.db", "desktop.ini")
