#pragma once

namespace fuselane {

// How many cores this process may use: its affinity mask, cut to its container's quota.
int usable_cores();

}  // namespace fuselane
