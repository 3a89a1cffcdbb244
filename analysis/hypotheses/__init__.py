"""Hypotheses: tests of measures, with their verdicts and sentences. The report and `power` evaluate the same ones."""
