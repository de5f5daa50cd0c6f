import warnings

# For the fuzzer and the scorer, which run outside pytest.
warnings.filterwarnings("error", "A bug kept")
