#include "cuda/match/matcher.h"

#include "cuda/kernels.h"
#include "cuda/track/track.h"

struct Matcher {
    MatcherSettings settings;
    const Kernels *kernels;
    Match *match;
    Verify *verify;
    Track *track;
    Features previous;
    Matches first_pass; /* matches found anywhere, when the result is of a narrower scope */
};

bool features_alloc(Stream *stream, Features *features, SaccadeFormat format, int capacity,
                    Error *err)
{
    void *block = stream_alloc(stream, features_bytes(format, capacity), err);
    if (!block) return false;
    *features = features_view(block, format, capacity);
    return stream_fill(stream, block, 0, sizeof(SaccadeFeatures), err);
}

static bool create_parts(Matcher *matcher, Stream *stream, Error *err)
{
    const MatcherSettings *settings = &matcher->settings;
    const int capacity = settings->sets.first_capacity;
    if (settings->verify.model != SACCADE_MODEL_NONE) {
        matcher->verify = stream->kernels->verify->create(stream, &settings->verify, err);
        if (!matcher->verify) return false;
    }
    if (settings->tracks) {
        matcher->track = stream->kernels->track->create(stream, capacity, err);
        if (!matcher->track ||
            !features_alloc(stream, &matcher->previous, settings->sets.format, capacity, err))
            return false;
    }
    if (settings->guided || settings->rules.scope == MATCH_ALONG_ROWS) {
        void *block = stream_alloc(stream, matches_bytes(capacity), err);
        if (!block) return false;
        matcher->first_pass = matches_view(block, capacity);
    }
    matcher->match = stream->kernels->match->create(stream, &settings->sets, err);
    return matcher->match != NULL;
}

Matcher *matcher_create(Stream *stream, const MatcherSettings *settings, Error *err)
{
    Matcher *matcher = stream_alloc_host(stream, sizeof *matcher, err);
    if (!matcher) return NULL;
    *matcher = (Matcher){.settings = *settings, .kernels = stream->kernels};
    return create_parts(matcher, stream, err) ? matcher : NULL;
}

/* Matches within the band could never show an offset beyond it, so the offset is measured on
 * matches found anywhere. */
static bool match_along_rows(Matcher *matcher, const Features *left, const Features *right,
                             const Matches *out, Error *err)
{
    const MatchKernels *ops = matcher->kernels->match;
    const MatchRules anywhere = {.ratio = DEFAULT_MATCH_RATIO, .cross_check = true};
    return ops->run(matcher->match, &anywhere, left, right, &matcher->first_pass, err) &&
           ops->run(matcher->match, &matcher->settings.rules, left, right, out, err) &&
           ops->measure_offset(matcher->match, &matcher->first_pass, out, err);
}

static bool match_anywhere(Matcher *matcher, const Features *first, const Features *second,
                           const Matches *out, Error *err)
{
    const Kernels *kernels = matcher->kernels;
    return kernels->match->run(matcher->match, &matcher->settings.rules, first, second, out, err) &&
           (!matcher->verify || kernels->verify->run(matcher->verify, out, err));
}

static bool match_guided(Matcher *matcher, const Features *first, const Features *second,
                         const Matches *out, Error *err)
{
    MatchRules rules = matcher->settings.rules;
    rules.scope = MATCH_UNDER_MODEL;
    rules.guide = matcher->first_pass.header;
    return match_anywhere(matcher, first, second, &matcher->first_pass, err) &&
           matcher->kernels->match->run(matcher->match, &rules, first, second, out, err) &&
           matcher->kernels->verify->refit(matcher->verify, out, err);
}

bool matcher_run(Matcher *matcher, const Features *first, const Features *second,
                 const Matches *out, Error *err)
{
    if (matcher->settings.rules.scope == MATCH_ALONG_ROWS)
        return match_along_rows(matcher, first, second, out, err);
    if (matcher->track) first = &matcher->previous;
    const bool guided = matcher->verify && matcher->settings.guided;
    return (guided ? match_guided : match_anywhere)(matcher, first, second, out, err) &&
           (!matcher->track ||
            matcher->kernels->track->run(matcher->track, out, first, second, err));
}
