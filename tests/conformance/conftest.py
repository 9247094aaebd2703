import statistics

import pytest

LEAST_MEAN_RATE = 0.995


def _tallies(reporter):
    reports = (*reporter.stats.get("passed", ()), *reporter.stats.get("failed", ()))
    return dict(v for report in reports for key, v in report.user_properties if key == "tally")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if not reporter or not (named := _tallies(reporter)):
        return
    tallies = list(named.values())
    mean = statistics.mean(tally["rate"] for tally in tallies)
    totals = {key: sum(tally[key] for tally in tallies) for key in tallies[0] if key != "rate"}
    reporter.write_line(
        f"\nconformance of {len(tallies)} OpInfos: mean pass rate {mean:.3%}, "
        f"lowest {min(tally['rate'] for tally in tallies):.1%}; checks: {totals}"
    )
    for is_layer, group in (False, "tensor ops"), (True, "nn.functional"):
        if rates := [t["rate"] for name, t in named.items() if name.startswith("nn.") == is_layer]:
            reporter.write_line(
                f"{len(rates)} of {group}: mean {statistics.mean(rates):.2%}, "
                f"lowest {min(rates):.1%}"
            )
    imperfect = sorted((tally["rate"], name) for name, tally in named.items() if tally["rate"] < 1)
    reporter.write_line(", ".join(f"{name} {rate:.1%}" for rate, name in imperfect))
    if mean < LEAST_MEAN_RATE:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
