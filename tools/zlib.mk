# zlib's source, for the WebAssembly build. No wheel or conda package has it, and Emscripten's port
# downloads it from GitHub, so apt fetches the system's source package. It changes no system state.
# Without apt, give ZLIB_SOURCE: the directory of an unpacked zlib release.

ZLIB_SOURCE := $(abspath build/toolchains/zlib)

wasm-project: $(ZLIB_SOURCE)/inflate.c

ZLIB_APT := $(ZLIB_SOURCE)/apt
ZLIB_APT_GET := apt-get -qq -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts=$(ZLIB_APT) \
  -o Dir::State::lists=$(ZLIB_APT)/lists -o Dir::Cache=$(ZLIB_APT)/cache

$(ZLIB_SOURCE)/inflate.c:
	mkdir -p $(addprefix $(ZLIB_APT)/,lists/partial cache download)
	cp $(wildcard /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources \
	  /etc/apt/sources.list.d/ubuntu.sources) $(ZLIB_APT)
	cd $(ZLIB_APT) && find . -maxdepth 1 -type f -exec \
	  sed -i -e 's/^deb /deb-src /' -e 's/^Types:.*/Types: deb-src/' {} +
	$(ZLIB_APT_GET) update
	cd $(ZLIB_APT)/download && $(ZLIB_APT_GET) source --download-only zlib
	tar -xf $(ZLIB_APT)/download/zlib_*.orig.tar.*[z2] -C $(ZLIB_SOURCE) --strip-components 1
	rm -rf $(ZLIB_APT)
