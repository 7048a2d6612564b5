/* Made-up features whose true matches are known, and room on a rig for results. */
#pragma once

#include "base/payload.h"
#include "support/rig.h"

/* On the host, for as long as the rig is open: `count` features with unrelated descriptors,
 * anywhere in 1280x720. The room past the count holds more of the same. */
Features random_features(Rig *rig, SaccadeFormat format, int count, int capacity, uint64_t *random);

/* Makes feature `to` a second sight of `from` at (x, y): its descriptor with `changes` small ones.
 */
void plant_partner(const Features *second, int to, const Features *first, int from, double x,
                   double y, int changes, uint64_t *random);

Features features_on_device(Rig *rig, const Features *host);
Features features_output(Rig *rig, SaccadeFormat format, int capacity);
Matches matches_output(Rig *rig, int capacity);
Matches read_matches(Rig *rig, const Matches *output);
