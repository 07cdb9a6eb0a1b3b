#pragma once

namespace gcsink {

// What a command runs its outputs for.
enum class Purpose {
  serve,             // As they are configured.
  drain,             // Like `serve`, but a stop uploads everything.
  resume_shipments,  // Like `drain`, for what earlier shipments have saved.
  ship,
  ship_once,     // Through buffers on disk, which commit together with how far it has read.
  ship_or_save,  // What cannot be stored is saved, since the input cannot be read again.
  save,          // The rest of such input, once uploads have been given up.
};

// These leave the configured buffer alone, so that they can run beside the daemon.
inline bool uses_own_buffer(Purpose purpose) { return purpose >= Purpose::resume_shipments; }

inline bool is_shipment(Purpose purpose) { return purpose >= Purpose::ship; }

}  // namespace gcsink
