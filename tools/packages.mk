# `make packages` builds every package into $(BUILD)/dist, and trains a network with each, installed
# outside the checkout.

.PHONY: packages

packages: $(call installed,test) go-installed npm site
	rm -rf $(BUILD)/dist && mkdir $(BUILD)/dist
	$(PYTEST) -n 0 tests/platforms/try_packages.py $(ARGS)
