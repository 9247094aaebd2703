"""A card's random numbers have the right distributions, and follow the generator."""

import numpy
import pytest
import torch
from scipy import stats

import rushlight
from cuda.both import to_pytorch

COUNT = 20001
# With a fixed seed these tests always give one answer, so this is no source of chance failures.
LEAST_P_VALUE = 1e-3


@pytest.fixture(autouse=True)
def _seed():
    rushlight.manual_seed(0)


def blank(dtype):
    return rushlight.empty(COUNT, dtype=dtype, device="cuda")


@pytest.mark.parametrize(
    "dtype", [rushlight.float16, rushlight.float32, rushlight.float64], ids=str
)
@pytest.mark.parametrize(
    ("method", "arguments", "law"),
    [
        ("uniform_", (-1, 3), stats.uniform(-1, 4)),
        ("normal_", (2, 3), stats.norm(2, 3)),
        ("exponential_", (4,), stats.expon(0, 1 / 4)),
    ],
)
def test_real_distributions(method, arguments, law, dtype):
    drawn = to_pytorch(getattr(blank(dtype), method)(*arguments)).double()
    assert stats.kstest(drawn, law.cdf).pvalue > LEAST_P_VALUE
    for lag in (1, 32, 256, 512):
        assert stats.spearmanr(drawn[lag:], drawn[:-lag]).pvalue > LEAST_P_VALUE


def test_uniform_numbers_stay_below_their_limit():
    assert blank(rushlight.bfloat16).uniform_().max() < 1


def test_complex_normal_numbers_have_unit_variance():
    drawn = torch.view_as_real(to_pytorch(blank(rushlight.complex64).normal_())) * 2**0.5
    assert stats.kstest(drawn.flatten(), "norm").pvalue > LEAST_P_VALUE


def test_integers_and_choices():
    drawn = to_pytorch(rushlight.randint(-3, 4, [COUNT], device="cuda"))
    assert stats.chisquare(torch.bincount(drawn + 3, minlength=7)).pvalue > LEAST_P_VALUE
    weights = rushlight.tensor([1.0, 2, 5], device="cuda")
    counts = torch.bincount(to_pytorch(rushlight.multinomial(weights, 8000, True)))
    assert stats.chisquare(counts, [1000, 2000, 5000]).pvalue > LEAST_P_VALUE


def test_dropout_and_bernoulli():
    kept = rushlight.nn.functional.dropout(blank(rushlight.float32).fill_(3), 0.25)
    assert kept.unique().tolist() == [0, 4]
    for hits in (kept, blank(rushlight.float32).bernoulli_(0.75)):
        assert stats.binomtest(hits.count_nonzero().item(), COUNT, 0.75).pvalue > LEAST_P_VALUE


def test_permutations():
    order = to_pytorch(rushlight.randperm(5000, device="cuda"))
    assert torch.equal(order.sort().values, torch.arange(5000))
    assert stats.spearmanr(order, range(5000)).pvalue > LEAST_P_VALUE


def test_the_generator_decides_the_numbers():
    def draw(**options):
        return rushlight.rand(9, device="cuda", **options).tolist()

    first, state, second = draw(), rushlight.get_rng_state(), draw()
    assert not set(first) & set(second)
    rushlight.set_rng_state(state)
    assert draw() == second
    assert draw(generator=rushlight.Generator("cuda").manual_seed(0)) == first


def test_the_words_are_those_of_philox():
    def philox(counter, key):
        for _ in range(10):
            a, b = counter[0] * 0xD2511F53, counter[2] * 0xCD9E8D57
            counter = [
                b >> 32 ^ counter[1] ^ key[0],
                b % 2**32,
                a >> 32 ^ counter[3] ^ key[1],
                a % 2**32,
            ]
            key = [(key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32]
        return counter

    # The published answer for a counter and key of zeros.
    assert philox([0] * 4, [0] * 2) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    seed = numpy.random.RandomState(0).randint(2**32, size=4, dtype="uint32").tolist()
    expected = [philox([2 * i, 0, *seed[2:]], seed[:2])[0] >> 8 for i in range(5)]
    assert (rushlight.rand(5, device="cuda") * 2**24).tolist() == expected
