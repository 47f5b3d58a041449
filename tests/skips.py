"""With CI set, a test that lacks a corpus, a model, a program or a package fails instead of skipping.

Only `pytest.mark.skipif` still skips there, so it is for what no install can mend, such as the operating system.
"""

import os

import pytest


def failed_in_ci(report):
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        *_, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"{reason.removeprefix('Skipped: ')}. In CI no test may skip."
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    is_for_another_platform = any(mark.args[0] for mark in item.iter_markers("skipif"))
    return report if is_for_another_platform else failed_in_ci(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return failed_in_ci((yield))
