#include "support/fake_store.h"

#include "core/digest.h"

namespace gcsink::test {

void FakeStore::next_puts(int count, Fate chosen) {
  fate = [count, chosen](Call call, const std::string&) mutable {
    return call == Call::put && count-- > 0 ? chosen : Fate::proceed;
  };
}

std::map<std::string, std::string> FakeStore::bodies() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::string> found;
  for (const auto& [name, object] : objects) found[name] = object.body;
  return found;
}

Result<void> FakeStore::put(const Upload& upload, IfTaken if_taken) {
  Object object{"", upload.metadata, clock->now()};
  TRY(upload.body([&](std::string_view piece) {
    object.body += piece;
    return Result<void>();
  }));
  const std::lock_guard lock(mutex_);
  const Fate chosen = TRY(receive(Call::put, upload.name));
  const bool creates = if_taken == IfTaken::fail;
  const bool is_taken = creates && objects.contains(upload.name);
  if (!is_taken) objects[upload.name] = std::move(object);
  if (chosen == Fate::lose_reply) return fail(ErrorKind::unavailable, "the reply was lost");
  if (is_taken || (creates && chosen == Fate::resend)) {
    return fail(ErrorKind::name_taken, "{} exists", upload.name);
  }
  return {};
}

Result<std::optional<ObjectInfo>> FakeStore::stat(const std::string& name) {
  const std::lock_guard lock(mutex_);
  TRY(receive(Call::stat, name, may_get));
  if (!objects.contains(name)) return std::nullopt;
  return info_of(name);
}

Result<void> FakeStore::list(const std::string& prefix,
                             const std::function<bool(ObjectInfo)>& visit) {
  const std::lock_guard lock(mutex_);
  TRY(receive(Call::list, prefix, may_list));
  auto object = objects.lower_bound(prefix);
  while (object != objects.end() && object->first.starts_with(prefix) &&
         visit(info_of(object->first))) {
    ++object;
  }
  return {};
}

Result<std::unique_ptr<Reader>> FakeStore::read(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (!may_get) return fail(ErrorKind::permission_denied, "HTTP 403");
  if (!objects.contains(name)) return fail(ErrorKind::not_found, "no object {}", name);
  return std::make_unique<ViewReader>(objects.at(name).body);
}

Result<void> FakeStore::check_bucket() {
  const std::lock_guard lock(mutex_);
  TRY(receive(Call::bucket, ""));
  return {};
}

Result<bool> FakeStore::create_bucket() {
  const std::lock_guard lock(mutex_);
  return !std::exchange(has_bucket, true);
}

Result<AccessReport> FakeStore::check_access(const std::vector<std::string>& /*permissions*/) {
  return AccessReport();
}

std::string FakeStore::url_of(const std::string& name) const { return "fake://" + name; }

Result<FakeStore::Fate> FakeStore::receive(Call call, const std::string& name, bool is_allowed) {
  ++calls[call];
  const Fate chosen = fate ? fate(call, name) : Fate::proceed;
  if (chosen == Fate::outage || (chosen == Fate::lose_reply && call != Call::put)) {
    return fail(ErrorKind::unavailable, "the service is down");
  }
  if (chosen == Fate::deny || !is_allowed) return fail(ErrorKind::permission_denied, "HTTP 403");
  if (chosen == Fate::refuse) return fail(ErrorKind::invalid, "HTTP 400");
  if (!has_bucket) return fail(ErrorKind::not_found, "no such bucket");
  return chosen;
}

ObjectInfo FakeStore::info_of(const std::string& name) const {
  const Object& object = objects.at(name);
  ObjectInfo info{name, object.metadata, object.body.size(), crc32c(object.body), object.created};
  if (hides_metadata) info.metadata.clear();
  return info;
}

}  // namespace gcsink::test
