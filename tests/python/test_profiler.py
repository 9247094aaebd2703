import json
import threading

import pytest

import rushlight as torch
from rushlight.profiler import ProfilerActivity, profile, record_function


def test_counts_ops_backward_steps_and_blocks(tmp_path):
    x = torch.randn(30, 20, requires_grad=True)
    with profile(activities=[ProfilerActivity.CPU], record_shapes=True) as recorded:
        with record_function('a "block"'):
            loss = (x.tanh() @ x.T).tanh().sum()
        loss.backward()
        with pytest.raises(RuntimeError):
            x @ x
        other = threading.Thread(target=x.exp)
        other.start()
        other.join()
    x.tanh()
    sums = {event.key: event for event in recorded.key_averages()}
    counts = {"aten::tanh": 2, "aten::matmul": 2, "TanhBackward0": 2, 'a "block"': 1}
    assert {name: sums[name].count for name in counts} == counts
    assert "aten::exp" not in sums
    block, *inside = recorded.events()[:6]
    own = block.cpu_time_total - sum(event.cpu_time_total for event in inside)
    assert block.self_cpu_time_total == pytest.approx(own, abs=0.01)
    assert inside[2].input_shapes == [[30, 20], [20, 30]]

    by_shape = recorded.key_averages(group_by_input_shape=True)
    assert [event.count for event in by_shape if event.key == "aten::tanh"] == [1, 1]
    rows = recorded.key_averages().table(sort_by="count", row_limit=2).splitlines()
    assert [row.split()[-1] for row in rows[2:-1]] == ["2", "2"]

    recorded.export_chrome_trace(tmp_path / "trace.json")
    first = json.loads((tmp_path / "trace.json").read_text())["traceEvents"][0]
    assert (first["name"], first["ph"], first["dur"]) == ('a "block"', "X", block.cpu_time_total)


def test_shows_the_steps_of_a_model():
    x = torch.randn(70, 80)
    model = torch.jit.trace(torch.nn.Sequential(torch.nn.Linear(80, 80), torch.nn.Tanh()), x)
    with torch.no_grad():
        with profile() as recorded:
            result = model(x)
        assert result.equal(model(x))
    assert [event.name for event in recorded.events()] == ["linear", "tanh"]


def test_misuse_is_refused():
    with pytest.raises(NotImplementedError, match="only ProfilerActivity"):
        profile(activities=[ProfilerActivity.CUDA])
    with profile() as outer:
        with pytest.raises(RuntimeError, match="being profiled"):
            profile().start()
        with pytest.raises(RuntimeError, match="until the profile has stopped"):
            outer.events()
