/* The selection's set-up, and its CPU twin. The steps are those of ranking.h. */
#include "cuda/features/ranking.h"

Selection *selection_create(Stream *stream, const SelectionSettings *settings,
                            SelectionLists *lists, Error *err)
{
    if (settings->max_candidates > (size_t)1 << INDEX_BITS) {
        error_input(
            err, "an image of %dx%d may hold too many corners: use a smaller one, or fewer levels",
            settings->width, settings->height);
        return NULL;
    }
    LevelTerms levels[SELECTION_MAX_LEVELS];
    for (int level = 0; level < SELECTION_MAX_LEVELS; level++) {
        const uint64_t scale =
            ((uint64_t)settings->scale[level] << FRACTION_BITS) / SELECTION_SCALE_ONE;
        levels[level] = (LevelTerms){(uint32_t)(scale / (uint64_t)settings->width),
                                     (uint32_t)(scale / (uint64_t)settings->height), 0};
    }
    Selection *selection = stream_alloc_host(stream, sizeof *selection, err);
    if (!selection) return NULL;
    selection->stream = stream;
    selection->balance_levels = settings->balance_levels;
    selection->columns = settings->width >= settings->height ? 8 : 4;
    selection->rows = REGIONS / selection->columns;
    selection->max_chosen = (uint32_t)settings->max_chosen;
    selection->max_promised = (uint32_t)(settings->spread * (float)settings->max_chosen);

    const size_t found = settings->max_candidates;
    const size_t chosen = selection->max_chosen;
    const uint32_t zeros[2] = {0};
    if (!(lists->candidates = stream_alloc(stream, found * sizeof(Candidate), err)) ||
        !(lists->chosen = stream_alloc(stream, chosen * sizeof(uint32_t), err)) ||
        !(lists->candidate_count = stream_alloc_copy(stream, zeros, sizeof zeros, err)) ||
        !(selection->shortlist = stream_alloc(stream, found * sizeof(uint32_t), err)) ||
        !(selection->banded = stream_alloc(stream, chosen * sizeof(uint64_t), err)) ||
        !(selection->levels = stream_alloc_copy(stream, levels, sizeof levels, err)))
        return NULL;
    lists->chosen_count = lists->candidate_count + 1;
    selection->lists = *lists;
    return selection;
}

/* The bin that holds the wanted-th candidate from the top, and how many lie above it; -1 if there
 * are fewer. */
static int bin_reaching(const uint32_t *counts, int bins, uint32_t wanted, uint32_t *above)
{
    *above = 0;
    int bin = bins - 1;
    for (; bin >= 0 && *above + counts[bin] < wanted; bin--) *above += counts[bin];
    return bin;
}

/* Shares `places` among the regions, or the levels, that have candidates. Returns the weakest bin
 * that can win without a promise. */
static int make_promises(const Selection *selection, bool by_level, uint32_t places,
                         uint32_t *promises)
{
    uint32_t counts[REGIONS * SCORE_BINS] = {0};
    uint32_t totals[SCORE_BINS] = {0};
    uint32_t occupied = 0; /* a bit for each region */
    for (uint32_t i = 0; i < *selection->lists.candidate_count; i++) {
        const int entry = entry_for(selection, selection->lists.candidates[i], by_level);
        counts[entry]++;
        totals[entry % SCORE_BINS]++;
        occupied |= 1U << entry / SCORE_BINS;
    }
    const uint32_t quota = places / (uint32_t)max_int(count_bits(occupied), 1);
    uint32_t above = 0;
    for (ptrdiff_t region = 0; region < REGIONS; region++) {
        const uint32_t *bins = counts + region * SCORE_BINS;
        const int bin = bin_reaching(bins, SCORE_BINS, quota + 1, &above);
        promises[region] = bin < 0 ? 0 : promise_for(bin, quota - above, bins[bin]);
    }
    return bin_reaching(totals, SCORE_BINS, selection->max_chosen, &above);
}

static uint32_t make_shortlist(const Selection *selection, const uint32_t *promises,
                               int weakest_bin)
{
    uint32_t listed = 0;
    for (uint32_t i = 0; i < *selection->lists.candidate_count; i++) {
        const Candidate candidate = boosted(selection, selection->lists.candidates[i]);
        if (can_win(selection, promises, weakest_bin, candidate))
            selection->shortlist[listed++] = i;
    }
    return listed;
}

static Cutoff find_cutoff(const Selection *selection, const uint32_t *promises, uint32_t listed)
{
    Cutoff cutoff = {0, PRIORITY_BITS, selection->max_chosen, listed};
    while (cutoff_is_open(cutoff)) {
        uint32_t counts[DIGITS] = {0};
        for (uint32_t at = 0; at < listed; at++) {
            const uint64_t priority =
                priority_of(selection, promises, listed_candidate(selection, at));
            if (priority >> cutoff.shift == cutoff.prefix) counts[next_digit(cutoff, priority)]++;
        }
        uint32_t above = 0;
        const int digit = max_int(bin_reaching(counts, DIGITS, cutoff.wanted, &above), 0);
        cutoff = narrow_cutoff(cutoff, digit, above, counts[digit]);
    }
    return cutoff;
}

/* Leaves the winners at the start of the shortlist, and returns their number. */
static uint32_t drop_losers(const Selection *selection, const uint32_t *promises, uint32_t listed)
{
    const Cutoff cutoff = find_cutoff(selection, promises, listed);
    uint32_t winners = 0;
    uint32_t ties = 0;
    for (uint32_t at = 0; at < listed; at++) {
        const uint64_t prefix =
            priority_of(selection, promises, listed_candidate(selection, at)) >> cutoff.shift;
        if (prefix > cutoff.prefix || (prefix == cutoff.prefix && ties++ < cutoff.wanted))
            selection->shortlist[winners++] = selection->shortlist[at];
    }
    return winners;
}

static void order_winners(const Selection *selection, uint32_t winners)
{
    uint32_t cursors[BANDS + 1] = {0};
    for (uint32_t at = 0; at < winners; at++)
        cursors[band_of(selection, listed_candidate(selection, at)) + 1]++;
    for (int band = 1; band < BANDS; band++) cursors[band] += cursors[band - 1];
    for (uint32_t at = 0; at < winners; at++) {
        const Candidate candidate = listed_candidate(selection, at);
        selection->banded[cursors[band_of(selection, candidate)]++] =
            order_key(candidate, selection->shortlist[at]);
    }
    for (uint32_t at = 0; at < winners; at++) place_winner(selection, cursors, at);
}

static bool run(Selection *selection, Error *err)
{
    (void)err;
    uint32_t promises[REGIONS];
    if (selection->balance_levels) {
        make_promises(selection, true, selection->max_chosen, promises);
        for (int i = 0; i < REGIONS; i++) selection->levels[i].boost = boost_for(promises[i]);
    }
    const int weakest_bin = make_promises(selection, false, selection->max_promised, promises);
    const uint32_t listed = make_shortlist(selection, promises, weakest_bin);
    const uint32_t winners = drop_losers(selection, promises, listed);
    order_winners(selection, winners);
    *selection->lists.chosen_count = winners;
    *selection->lists.candidate_count = 0;
    return true;
}

const SelectionKernels selection_cpu = {selection_create, run};
