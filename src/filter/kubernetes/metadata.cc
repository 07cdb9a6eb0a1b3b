#include "filter/kubernetes/metadata.h"

#include <algorithm>

#include "core/text.h"
#include "event/msgpack.h"
#include "time/parser.h"

namespace gcsink::kubernetes {
namespace {

// Empty if there is none.
std::string_view member(std::string_view map, std::string_view key) {
  return find_in_map(map, key).value_or("");
}

// An array's elements, or a map's keys and values in turn.
std::vector<std::string_view> children(std::string_view container) {
  MsgpackReader reader(container);
  std::vector<std::string_view> values(reader.next().children());
  for (std::string_view& value : values) value = reader.value();
  return values;
}

MsgpackWriter add_field(PackedFields& fields, std::string_view key) {
  ++fields.count;
  MsgpackWriter writer(fields.bytes);
  writer.string(key);
  return writer;
}

void add_text(PackedFields& fields, std::string_view key, std::string_view text) {
  if (!text.empty()) add_field(fields, key).string(text);
}

void add_all(PackedFields& fields, const PackedFields& more) {
  fields.count += more.count;
  fields.bytes.append(more.bytes.view());
}

void write_map(MsgpackWriter writer, const PackedFields& fields) {
  writer.map(fields.count);
  writer.raw(fields.bytes.view());
}

void add_labels(PackedFields& fields, std::string_view key, std::string_view metadata) {
  const std::string_view labels = member(metadata, "labels");
  if (MsgpackReader(labels).peek().children() > 0) add_field(fields, key).raw(labels);
}

// In the order of the patterns.
void add_annotations(PackedFields& fields, std::string_view key, std::string_view metadata,
                     const FieldOptions& options) {
  const std::vector<std::string_view> pairs = children(member(metadata, "annotations"));
  std::vector<bool> is_taken(pairs.size());
  PackedFields chosen;
  for (const ruby::Regexp& pattern : options.annotations) {
    ruby::Matcher matcher(pattern);
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
      const std::string_view name = MsgpackReader(pairs[i]).peek().bytes;
      if (is_taken[i] || !matcher.search(name).value_or(false)) continue;
      is_taken[i] = true;
      add_field(chosen, name).raw(pairs[i + 1]);
    }
  }
  if (chosen.count > 0) write_map(add_field(fields, key), chosen);
}

void add_owners(PackedFields& fields, std::string_view metadata) {
  const std::vector<std::string_view> owners = children(member(metadata, "ownerReferences"));
  MsgpackWriter writer = add_field(fields, "ownerrefs");
  writer.array(owners.size());
  for (const std::string_view owner : owners) {
    PackedFields reference;
    for (const char* key : {"kind", "name"}) add_text(reference, key, text_in(owner, key));
    write_map(writer, reference);
  }
}

Resource identify(std::string_view metadata) {
  Resource resource;
  resource.namespace_name = text_in(metadata, "namespace");
  resource.name = text_in(metadata, "name");
  resource.uid = text_in(metadata, "uid");
  resource.version = to_number<std::uint64_t>(text_in(metadata, "resourceVersion")).value_or(0);
  const auto created = TimeParser(std::nullopt).parse(text_in(metadata, "creationTimestamp"));
  resource.created = created ? created->seconds : 0;
  return resource;
}

// Without the runtime's prefix, such as containerd://.
std::string container_id_in(std::string_view status) {
  const std::string_view id = text_in(status, "containerID");
  return std::string(id.substr(id.rfind('/') + 1));
}

std::vector<std::string> ids_of(std::string_view metadata, std::string_view status) {
  // The folder of a static pod has the hash that its mirror in the API server records.
  std::vector<std::string> ids{
      std::string(text_in(metadata, "uid")),
      std::string(text_in(member(metadata, "annotations"), "kubernetes.io/config.mirror"))};
  for (const char* list :
       {"initContainerStatuses", "containerStatuses", "ephemeralContainerStatuses"}) {
    for (const std::string_view container : children(member(status, list))) {
      ids.push_back(container_id_in(member(member(container, "lastState"), "terminated")));
      ids.push_back(container_id_in(container));
    }
  }
  std::erase(ids, "");
  return ids;
}

}  // namespace

std::string_view text_in(std::string_view map, std::string_view key) {
  const Token token = MsgpackReader(member(map, key)).peek();
  return token.is_text() ? token.bytes : "";
}

Resource read_pod(std::string_view object, const Options& options) {
  const FieldOptions& wanted = options.fields;
  const std::string_view metadata = member(object, "metadata");
  const std::string_view status = member(object, "status");
  Resource pod = identify(metadata);
  pod.ids = ids_of(metadata, status);
  for (const std::string_view container : children(member(status, "containerStatuses"))) {
    pod.containers.push_back({std::string(text_in(container, "name")), container_id_in(container),
                              std::string(text_in(container, "image")),
                              std::string(text_in(container, "imageID"))});
  }
  add_text(pod.fields, "pod_id", pod.uid);
  add_text(pod.fields, "pod_ip", text_in(status, "podIP"));
  add_text(pod.fields, "host", text_in(member(object, "spec"), "nodeName"));
  if (wanted.includes_owners) add_owners(pod.fields, metadata);
  if (!wanted.skips_labels && !wanted.skips_pod_labels) add_labels(pod.fields, "labels", metadata);
  add_annotations(pod.fields, "annotations", metadata, wanted);
  if (!wanted.skips_master_url) add_text(pod.fields, "master_url", *options.api.url);
  return pod;
}

Resource read_namespace(std::string_view object, const Options& options) {
  const std::string_view metadata = member(object, "metadata");
  Resource space = identify(metadata);
  add_text(space.fields, "namespace_id", space.uid);
  if (!options.fields.skips_labels && !options.fields.skips_namespace_labels) {
    add_labels(space.fields, "namespace_labels", metadata);
  }
  add_annotations(space.fields, "namespace_annotations", metadata, options.fields);
  return space;
}

Bytes pack_metadata(const ContainerNames& names, const Findings& findings, std::int64_t logged_at,
                    const FieldOptions& options) {
  const auto& [pod, space, is_pod_gone, is_namespace_gone] = findings;
  const bool is_orphan = options.allows_orphans && is_namespace_gone && !pod && !space;
  std::string_view container_id = names.container_id;
  PackedFields fields;
  add_field(fields, "container_name").string(names.container);
  add_field(fields, "namespace_name")
      .string(is_orphan ? options.orphan_name : names.namespace_name);
  add_field(fields, "pod_name").string(names.pod);
  if (pod) {
    const auto found =
        std::ranges::find(pod->containers, names.container, &Resource::Container::name);
    if (found != pod->containers.end() && !options.skips_container) {
      add_field(fields, "container_image").string(found->image);
      add_text(fields, "container_image_id", found->image_id);
      if (!found->id.empty()) container_id = found->id;
    }
    add_all(fields, pod->fields);
  } else if (is_pod_gone && space && space->created <= logged_at) {
    add_text(fields, "pod_id", names.id());  // As in the plugin, even if it is the container's.
  }
  if (space) add_all(fields, space->fields);
  if (is_orphan) {
    add_field(fields, "orphaned_namespace").string(names.namespace_name);
    add_field(fields, "namespace_id").string(options.orphan_id);
  }

  PackedFields docker;
  add_text(docker, "container_id", container_id);
  PackedFields both;
  if (docker.count > 0) write_map(add_field(both, "docker"), docker);
  write_map(add_field(both, "kubernetes"), fields);
  Bytes metadata;
  write_map(MsgpackWriter(metadata), both);
  return metadata;
}

}  // namespace gcsink::kubernetes
