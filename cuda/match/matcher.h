/* The whole job of matching, on either back end: the search, then whichever of verification, guided
 * matching, tracks and the check of a stereo rig were asked for. */
#pragma once

#include "cuda/match/match.h"
#include "cuda/verify/verify.h"

EXTERN_C_BEGIN

/* The defaults, for the stage's key table as well. */
#define DEFAULT_MATCH_RATIO 0.8
#define DEFAULT_MAX_SAMPLES 4096

typedef struct MatcherSettings {
    MatchSettings sets;
    MatchRules rules;      /* anywhere or along rows */
    VerifySettings verify; /* with SACCADE_MODEL_NONE, there is none */
    bool guided;           /* match again under the model */
    bool tracks;           /* the first set is the previous call's second */
} MatcherSettings;

typedef struct Matcher Matcher;

Matcher *matcher_create(Stream *stream, const MatcherSettings *settings, Error *err);
/* Enqueues. `first` is ignored for tracks. `out` has the capacity of the first set. */
bool matcher_run(Matcher *matcher, const Features *first, const Features *second,
                 const Matches *out, Error *err);

/* A list of no features on the device. */
bool features_alloc(Stream *stream, Features *features, SaccadeFormat format, int capacity,
                    Error *err);

EXTERN_C_END
