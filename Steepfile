# frozen_string_literal: true

target :lib do
  check "lib"
  signature "sig"
  library "json", "socket"
  # Steep gives no type to a variable in `ensure`.
  configure_code_diagnostics Steep::Diagnostic::Ruby.strict.merge(Steep::Diagnostic::Ruby::FallbackAny => nil)
end
