#include "core/result.h"

#include <cerrno>
#include <system_error>

namespace gcsink {
namespace {

ErrorKind kind_of_errno(int code) {
  switch (code) {
    case ENOSPC:
    case EDQUOT:
      return ErrorKind::full;
    case ENOENT:
      return ErrorKind::not_found;
    case EEXIST:
      return ErrorKind::name_taken;
    case EACCES:
    case EPERM:
      return ErrorKind::permission_denied;
    default:
      return ErrorKind::io;
  }
}

}  // namespace

std::unexpected<Error> fail_errno(std::string_view action) {
  const int code = errno;
  return fail(kind_of_errno(code), "{}: {}", action, std::generic_category().message(code));
}

}  // namespace gcsink
