#include "cuda/match/offset.h"
#include "cuda/match/strays.h"

struct Match {
    BestTwo *rows;      /* for each of the first set */
    Neighbour *columns; /* for each of the second set, its nearest in the first */
    Shift *shifts;      /* for each of the first set, and STRAY_REACH more on each side */
};

static Match *create(Stream *stream, const MatchSettings *settings, Error *err)
{
    Match *match = stream_alloc_host(stream, sizeof *match, err);
    if (!match) return NULL;
    match->rows = stream_alloc(stream, (size_t)settings->first_capacity * sizeof(BestTwo), err);
    match->columns =
        stream_alloc(stream, (size_t)settings->second_capacity * sizeof(Neighbour), err);
    match->shifts = stream_alloc(
        stream, (size_t)(settings->first_capacity + 2 * STRAY_REACH) * sizeof(Shift), err);
    return match->rows && match->columns && match->shifts ? match : NULL;
}

ELEMENT_FN uint32_t differing_bits(const uint8_t *a, const uint8_t *b)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < SACCADE_ORB_BYTES; i += sizeof(uint64_t)) {
        uint64_t word_a;
        uint64_t word_b;
        memcpy(&word_a, a + i, sizeof word_a);
        memcpy(&word_b, b + i, sizeof word_b);
        bits += (uint32_t)__builtin_popcountll(word_a ^ word_b);
    }
    return bits;
}

ELEMENT_FN uint32_t squared_distance(const uint8_t *a, const uint8_t *b)
{
    int sum = 0;
    for (int i = 0; i < SACCADE_SIFT_BYTES; i++) {
        const int16_t difference = (int16_t)(a[i] - b[i]);
        sum += difference * difference;
    }
    return (uint32_t)sum;
}

/* Offers every candidate to the feature `row`, and that feature to every candidate. */
ELEMENT_FN BestTwo search_sized(const MatchRules *rules, bool windowed, size_t bytes,
                                const Features *first, int row, const Features *second,
                                Neighbour *restrict columns)
{
    const uint8_t *own = first->descriptors + (size_t)row * bytes;
    const uint8_t *other = second->descriptors;
    const SaccadeKeypoint *places = second->keypoints;
    const Window window = window_of(rules, first->keypoints[row].x, first->keypoints[row].y);
    const Reach reach = window_reach(rules);
    const int count = features_count(second);
    BestTwo two = {NO_NEIGHBOUR, NO_COST};
    for (int column = 0; column < count; column++, other += bytes) {
        if (windowed && !in_window(window, reach, places[column].x, places[column].y)) continue;
        const uint32_t cost =
            bytes == SACCADE_ORB_BYTES ? differing_bits(own, other) : squared_distance(own, other);
        const uint32_t nearest = neighbour_cost(columns[column]);
        /* Most leave here. With a test for each, GCC 16 has all wait on conditional moves. */
        if (cost >= (nearest > two.second_cost ? nearest : two.second_cost)) continue;
        best_two_add(&two, neighbour(cost, column));
        if (cost < nearest) columns[column] = neighbour(cost, row);
    }
    return two;
}

/* A constant size keeps the choice of distance out of the loop. */
ELEMENT_FN BestTwo search_row(const MatchRules *rules, bool windowed, const Features *first,
                              int row, const Features *second, Neighbour *columns)
{
    return first->descriptor_bytes == SACCADE_ORB_BYTES
               ? search_sized(rules, windowed, SACCADE_ORB_BYTES, first, row, second, columns)
               : search_sized(rules, windowed, SACCADE_SIFT_BYTES, first, row, second, columns);
}

VECTORISED static BestTwo search_anywhere(const MatchRules *rules, const Features *first, int row,
                                          const Features *second, Neighbour *columns)
{
    return search_row(rules, false, first, row, second, columns);
}

VECTORISED_FMA static BestTwo search_window(const MatchRules *rules, const Features *first, int row,
                                            const Features *second, Neighbour *columns)
{
    return search_row(rules, true, first, row, second, columns);
}

/* A row that fails the rules is left with no neighbour. */
static void judge(const Match *match, const MatchRules *rules, int rows, int descriptor_bytes)
{
    for (int row = 0; row < rows; row++) {
        BestTwo *two = &match->rows[row];
        if (!is_match(rules, row, *two, match->columns, descriptor_bytes)) two->best = NO_NEIGHBOUR;
    }
}

static void drop_strays(const Match *match, const Features *first, const Features *second)
{
    const int rows = features_count(first);
    Shift *shifts = match->shifts + STRAY_REACH;
    for (int row = -STRAY_REACH; row < rows + STRAY_REACH; row++)
        shifts[row] = shift_of(first, row, second,
                               row >= 0 && row < rows ? match->rows[row].best : NO_NEIGHBOUR);
    for (int row = 0; row < rows; row++)
        if (match->rows[row].best != NO_NEIGHBOUR && is_stray(&shifts[row]))
            match->rows[row].best = NO_NEIGHBOUR;
}

static bool run(Match *match, const MatchRules *rules, const Features *first,
                const Features *second, const Matches *out, Error *err)
{
    (void)err;
    const int rows = features_count(first);
    for (int column = 0; column < features_count(second); column++)
        match->columns[column] = NO_NEIGHBOUR;
    for (int row = 0; row < rows; row++)
        match->rows[row] = (rules->scope == MATCH_ANYWHERE ? search_anywhere : search_window)(
            rules, first, row, second, match->columns);
    judge(match, rules, rows, first->descriptor_bytes);
    if (rules->drop_strays) drop_strays(match, first, second);

    int count = 0;
    for (int row = 0; row < rows; row++)
        if (match->rows[row].best != NO_NEIGHBOUR)
            out->entries[count++] = make_match(rules, first, row, second, match->rows[row].best);
    *out->header = make_matches_header(count);
    return true;
}

static bool measure_offset(Match *match, const Matches *sample, const Matches *out, Error *err)
{
    (void)match;
    (void)err;
    int histogram[OFFSET_BINS] = {0};
    const int count = (int)sample->header->count;
    for (int i = 0; i < count; i++) histogram[offset_bin(&sample->entries[i])]++;
    out->header->vertical_offset = median_offset(histogram, 0, 0, count);
    return true;
}

const MatchKernels match_cpu = {create, run, measure_offset};
