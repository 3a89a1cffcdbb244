"""The tables of a power analysis, and the recommended design."""

from dataclasses import dataclass

import pandas as pd

from dbayes.analysis.stats.inference import ALPHA
from dbayes.conditions.design.protocol import Protocol

TARGET_POWER = 0.8
# A test whose power is below this in every design is treated as having no effect to detect.
MIN_DETECTABLE_POWER = 0.2
# Two models that are confused at this rate cannot be distinguished in one participant.
MIN_REPORTED_CONFUSION_RATE = 0.25
RECOMMENDED_STUDY_COUNT = 500


@dataclass(frozen=True)
class PowerResults:
    """In every table, the column `trials` is the trial count of one session, excluding practice."""

    protocol: Protocol
    study_count: int
    power: pd.DataFrame
    recovery: pd.DataFrame
    confusion: pd.DataFrame
    costs: pd.DataFrame
    recovered: pd.DataFrame

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"power": self.power, "recovery": self.recovery, "confusion": self.confusion, "costs": self.costs}

    @property
    def reference_trial_count(self) -> int:
        """The simulated trial count that is nearest to the protocol's."""
        return int(min(self.costs.trials, key=lambda trial_count: abs(trial_count - self.protocol.trial_count)))

    @property
    def confusion_matrix(self) -> pd.DataFrame:
        """The model recovery rates at `reference_trial_count`, with the true models in rows."""
        rows = self.confusion[self.confusion.trials == self.reference_trial_count]
        return rows.pivot_table("rate", "true_model", "best_model", sort=False)

    def format_recommendation(self) -> list[str]:
        # A test without an effect must not determine the recommended design.
        best_power = self.power.groupby("test").power.max()
        undetectable_tests = (
            best_power.index[best_power < MIN_DETECTABLE_POWER].tolist()
            if best_power.max() >= MIN_DETECTABLE_POWER
            else []
        )
        detectable_rows = self.power[~self.power.test.isin(undetectable_tests)]
        designs = self.costs.merge(detectable_rows.groupby(["trials", "participants"]).power.min().reset_index())
        powered_designs = designs[designs.power >= TARGET_POWER].sort_values(["hours", "participants"])
        selected = powered_designs.iloc[0] if len(powered_designs) else designs.loc[designs.power.idxmax()]
        design_text = (
            f"{selected.participants:.0f} participants with {selected.trials:.0f} trials each (about "
            f"{selected.hours:.0f} hours and {self.protocol.payment.currency}{selected.payment:,.0f})"
        )
        if len(powered_designs):
            lines = [
                f"Run {design_text}. Of the designs tried, it is the shortest with {TARGET_POWER:.0%} power or more in "
                "every test."
            ]
        else:
            lines = [
                f"No design tried has {TARGET_POWER:.0%} power in every test. The best, {design_text}, has "
                f"{selected.power:.0%} in its weakest. Try more participants, if the simulated ones have that effect "
                "at all."
            ]
        settings = " and ".join(
            f"{task.name}.{task.length_parameter.key}: {selected[task.length_parameter.key]:.0f}"
            for task in self.protocol.task_settings
        )
        lines.append(f"That design has {settings}.")
        if undetectable_tests:
            lines.append(
                "That leaves out what these participants show too faintly or not at all: "
                f"{'; '.join(undetectable_tests)}. To plan for one of those, give them the effect with --observer or "
                "--param."
            )
        if len(rates := self.power.false_positive_rate.dropna()):
            lines.append(
                f"With no effect, the verdicts were yes in {rates.min():.1%} to {rates.max():.1%} of studies (up to "
                f"{ALPHA:.0%} is expected)."
            )
        if self.study_count < RECOMMENDED_STUDY_COUNT:
            lines.append(
                f"{self.study_count} studies give only a rough guide. Use {RECOMMENDED_STUDY_COUNT} or more to decide."
            )
        confusion = self.confusion[self.confusion.trials == self.reference_trial_count]
        confused_pairs = confusion[
            (confusion.true_model != confusion.best_model) & (confusion.rate >= MIN_REPORTED_CONFUSION_RATE)
        ]
        if len(confused_pairs):
            pairs = "; ".join(
                f"{row.true_model} is taken for {row.best_model} in {row.rate:.0%}"
                for row in confused_pairs.itertuples()
            )
            lines.append(f"In one session of {self.reference_trial_count} trials, {pairs}.")
        return lines
