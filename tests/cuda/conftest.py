"""The tests in `device` need a card, or the doubles. test_emulated.py runs them on the latter."""

import os

collect_ignore = [] if os.environ.get("RUSHLIGHT_TEST_CUDA") else ["device"]
