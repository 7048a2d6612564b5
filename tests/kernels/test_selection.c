/* Choosing features from a list of candidates. The rule is checked on the CPU. */
#include "base/random.h"
#include "cuda/features/selection.h"
#include "support/rig.h"

#include <stdlib.h>

enum { WIDTH = 640, HEIGHT = 480, LEVELS = 2 };

typedef struct Contest {
    int found, max_chosen;
    float spread;
    int scores;       /* how many different ones there are */
    int left_penalty; /* taken off the scores of the left half */
    int copies;       /* of each candidate, beyond the first */
    unsigned shuffle; /* seeds the order of the list */
} Contest;

static Candidate *make_candidates(const Contest *contest)
{
    Candidate *list = calloc((size_t)contest->found + 1, sizeof *list);
    assert_non_null(list);
    uint64_t order = contest->shuffle;
    for (int i = 0; i < contest->found; i++) {
        uint64_t identity = (uint64_t)(i / (contest->copies + 1));
        const int level = (int)(identity % LEVELS);
        const int width = WIDTH >> level;
        const int pixel = (int)(identity / LEVELS * 7919 % (uint64_t)(width * (HEIGHT >> level)));
        const int x = pixel % width;
        const int score = UINT16_MAX - random_below(&identity, contest->scores) -
                          (x < width / 2 ? contest->left_penalty : 0);
        const int other = random_below(&order, i + 1);
        list[i] = list[other];
        list[other] =
            (Candidate){(uint16_t)x, (uint16_t)(pixel / width), (uint16_t)level, (uint16_t)score};
    }
    return list;
}

/* The chosen candidates, as an output of the rig. Runs twice, since a run must leave no trace. */
static const Candidate *choose(Rig *rig, const Contest *contest)
{
    const SelectionSettings settings = {WIDTH,
                                        HEIGHT,
                                        {SELECTION_SCALE_ONE, 2 * SELECTION_SCALE_ONE},
                                        (size_t)contest->found,
                                        contest->max_chosen,
                                        contest->spread,
                                        contest->found % 2 == 1};
    Stream *stream = &rig->stream;
    const SelectionKernels *ops = stream->kernels->selection;
    SelectionLists lists;
    Selection *selection = NULL;
    assert_ok(selection = ops->create(stream, &settings, &lists, &err));
    Candidate *list = make_candidates(contest);
    const uint32_t found = (uint32_t)contest->found;
    const size_t expected = (size_t)min_int(contest->found, contest->max_chosen);
    uint32_t *indices = calloc(expected + 1, sizeof *indices);
    Candidate *chosen = calloc(expected + 1, sizeof *chosen);
    assert_true(indices && chosen);
    for (int round = 0; round < 2; round++) {
        uint32_t count = 0;
        uint32_t left = 1;
        assert_ok(stream_copy(stream, lists.candidates, list, found * sizeof *list, &err) &&
                  stream_copy(stream, lists.candidate_count, &found, sizeof found, &err) &&
                  ops->run(selection, &err) &&
                  stream_copy(stream, indices, lists.chosen, expected * sizeof *indices, &err) &&
                  stream_copy(stream, &count, lists.chosen_count, sizeof count, &err) &&
                  stream_copy(stream, &left, lists.candidate_count, sizeof left, &err) &&
                  stream_wait(stream, &err));
        assert_int_equal(count, expected);
        assert_int_equal(left, 0);
    }
    for (size_t i = 0; i < expected; i++) chosen[i] = list[indices[i]];
    void *output = rig_output(rig, "chosen", (expected + 1) * sizeof *chosen);
    assert_ok(stream_copy(stream, output, chosen, (expected + 1) * sizeof *chosen, &err));
    const Candidate *seen = rig_read(rig, output);
    free(chosen);
    free(indices);
    free(list);
    return seen;
}

static void hold_contest(Rig *rig, const void *contest) { choose(rig, contest); }

static const Contest contests[] = {
    {0, 100, 0.5F, 1, 0, 0, 0},
    {1, 1, 1, 1, 0, 0, 0},
    {99, 100, 0.5F, 60000, 0, 0, 0},
    {5000, 1, 0.5F, 60000, 0, 0, 0},
    {9001, 1000, 0.5F, 30000, 9000, 0, 0},
    {9000, 1000, 1, 1, 0, 0, 0},
    {3000, 500, 0, 3, 0, 6, 0},
    {9000, 8500, 0.7F, 500, 0, 0, 0},
};

static void twins_agree(void **state)
{
    for (int i = 0; i < COUNT_OF(contests); i++)
        assert_twins_agree(hold_contest, &contests[i], "contest %d", i);
    skip_without_gpu();
}

static void the_order_of_the_list_does_not_matter(void **state)
{
    for (int i = 0; i < COUNT_OF(contests); i++) {
        Contest shuffled = contests[i];
        shuffled.shuffle = 1;
        Rig rig;
        rig_open(&rig, BACKEND_CPU);
        const Candidate *first = choose(&rig, &contests[i]);
        assert_memory_equal(first, choose(&rig, &shuffled),
                            (size_t)min_int(shuffled.found, shuffled.max_chosen) * sizeof *first);
        rig_close(&rig);
    }
}

static void without_spread_the_strongest_win_from_the_top_down(void **state)
{
    const Contest contest = {.found = 8000, .max_chosen = 500, .scores = 60000};
    Rig rig;
    rig_open(&rig, BACKEND_CPU);
    const Candidate *chosen = choose(&rig, &contest);
    int weakest = UINT16_MAX;
    for (int i = 0; i < contest.max_chosen; i++) {
        weakest = min_int(weakest, chosen[i].score);
        if (i)
            assert_true((chosen[i].y + 1) << chosen[i].level > chosen[i - 1].y
                                                                   << chosen[i - 1].level);
    }
    Candidate *all = make_candidates(&contest);
    int stronger = 0;
    for (int i = 0; i < contest.found; i++) stronger += all[i].score > weakest;
    for (int i = 0; i < contest.max_chosen; i++) stronger -= chosen[i].score > weakest;
    assert_int_equal(stronger, 0);
    free(all);
    rig_close(&rig);
}

static void a_weak_half_gets_its_promise_even_when_all_scores_tie(void **state)
{
    for (int scores = 1; scores <= 10000; scores *= 100) {
        const Contest contest = {20000, 1600, 0.6F, scores, 30000, 0, 0};
        Rig rig;
        rig_open(&rig, BACKEND_CPU);
        const Candidate *chosen = choose(&rig, &contest);
        int left = 0;
        int top = 0;
        /* GCC 12 for aarch64 miscompiles these two as one loop. */
        for (int i = 0; i < contest.max_chosen; i++)
            left += chosen[i].x < WIDTH / 2 >> chosen[i].level;
        for (int i = 0; i < contest.max_chosen; i++)
            top += chosen[i].y < HEIGHT / 2 >> chosen[i].level;
        assert_in_range(left, 430, 530); /* half of 0.6 * 1600 */
        assert_in_range(top, 720, 880);
        rig_close(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(twins_agree),
        cmocka_unit_test(the_order_of_the_list_does_not_matter),
        cmocka_unit_test(without_spread_the_strongest_win_from_the_top_down),
        cmocka_unit_test(a_weak_half_gets_its_promise_even_when_all_scores_tie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
