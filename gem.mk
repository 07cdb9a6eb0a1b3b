# The Fluentd gem. Its bundle is installed in the toolchain, with the toolchain's Ruby.
.PHONY: gems

gems: toolchain
	@$(RUN) bundle check >/dev/null 2>&1 || $(RUN) bundle install --jobs $(JOBS)
