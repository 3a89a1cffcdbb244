"""The versions of the stored formats."""

from pydantic import AfterValidator

# The format of manifests and logs. Since version 2, each session stores its stimuli.
SESSION_FORMAT = 2
RIG_FORMAT = 1


def make_version_validator(max_version: int) -> AfterValidator:
    def validate_version(version: int) -> int:
        if version > max_version:
            raise ValueError(
                f"format {version} is newer than the latest supported format, {max_version}; update dbayes"
            )
        return version

    return AfterValidator(validate_version)
