/* Angles and descriptors on the CPU. Inner loops run along a patch's rows, so that they vectorise.
 */
#include "cuda/sift/twin.h"

/* A spare sample at each end of a row lets a loop take all 16 columns. */
typedef struct Samples {
    float at[PATCH_SIDE][1 + PATCH_SIDE + 1];
} Samples;

VECTORISED static void sample_patch(SiftPatch patch, Samples *restrict samples)
{
    for (int row = 0; row < PATCH_SIDE; row++) {
        samples->at[row][0] = samples->at[row][1 + PATCH_SIDE] = 0;
        for (int column = 0; column < PATCH_SIDE; column++)
            samples->at[row][1 + column] = sift_patch_sample(&patch, row, column);
    }
}

ELEMENT_FN float slope_right(const Samples *samples, int row, int column)
{
    return samples->at[row][column + 2] - samples->at[row][column];
}

ELEMENT_FN float slope_down(const Samples *samples, int row, int column)
{
    return samples->at[row + 1][column + 1] - samples->at[row - 1][column + 1];
}

VECTORISED static void count_votes(const Samples *samples, int votes[ANGLE_BINS])
{
    float window[PATCH_SIDE];
    for (int i = 0; i < PATCH_SIDE; i++) window[i] = sift_window(i, ANGLE_WINDOW);
    for (int row = 1; row < PATCH_SIDE - 1; row++) {
        int bins[PATCH_SIDE];
        int firsts[PATCH_SIDE];
        int seconds[PATCH_SIDE];
        for (int column = 0; column < PATCH_SIDE; column++) {
            const SiftVote vote =
                sift_vote(slope_right(samples, row, column), slope_down(samples, row, column),
                          window[row] * window[column]);
            bins[column] = vote.bin;
            firsts[column] = vote.first;
            seconds[column] = vote.second;
        }
        for (int column = 1; column < PATCH_SIDE - 1; column++) {
            votes[bins[column]] += firsts[column];
            votes[(bins[column] + 1) % ANGLE_BINS] += seconds[column];
        }
    }
}

static SiftAngles find_angles(const SiftPyramid *pyramid, SiftPoint point, int wanted)
{
    SiftAngles angles = sift_upright();
    if (wanted == 0) return angles;
    Samples samples;
    int votes[ANGLE_BINS] = {0};
    float smooth[ANGLE_BINS];
    sample_patch(sift_angle_patch(pyramid, point), &samples);
    count_votes(&samples, votes);
    for (int bin = 0; bin < ANGLE_BINS; bin++) smooth[bin] = sift_smooth_votes(votes, bin);

    int best_key = 0;
    int last_key = INT32_MAX;
    for (int rank = 0; rank < wanted; rank++) {
        int key = 0;
        for (int bin = 0; bin < ANGLE_BINS; bin++)
            key = max_int(key, sift_peak_key(smooth, bin, last_key));
        best_key = max_int(best_key, key);
        angles.angle[rank] = sift_peak_angle(smooth, rank, key, best_key);
        last_key = key;
    }
    return angles;
}

VECTORISED_FMA static void sum_cells(const Samples *samples, SiftBins *restrict cells)
{
    float parts[PATCH_SIDE][DIRECTIONS][PATCH_SIDE];
    for (int row = 1; row < PATCH_SIDE - 1; row++)
        for (int column = 0; column < PATCH_SIDE; column++)
            for (int k = 0; k < DIRECTIONS; k++)
                parts[row][k][column] = sift_direction_part(slope_right(samples, row, column),
                                                            -slope_down(samples, row, column), k);
    for (int down = 0; down < CELLS_ACROSS; down++) {
        float sums[DIRECTIONS][PATCH_SIDE] = {{0}};
        for (int step = 0; step < CELL_REACH; step++)
            for (int k = 0; k < DIRECTIONS; k++)
                for (int column = 0; column < PATCH_SIDE; column++)
                    sums[k][column] =
                        fmaf(sift_cell_weight(down, step),
                             parts[sift_cell_start(down) + step][k][column], sums[k][column]);
        SiftBins columns[PATCH_SIDE];
        for (int column = 0; column < PATCH_SIDE; column++)
            for (int k = 0; k < DIRECTIONS; k++) columns[column].bin[k] = sums[k][column];
        for (int across = 0; across < CELLS_ACROSS; across++)
            cells[down * CELLS_ACROSS + across] = sift_cell(columns, across);
    }
}

static float descriptor_norm(const SiftBins cells[CELLS], bool root)
{
    float sums[CELLS];
    for (int cell = 0; cell < CELLS; cell++) sums[cell] = sift_cell_norm(&cells[cell], root);
    for (int apart = CELLS / 2; apart > 0; apart /= 2)
        for (int cell = 0; cell < apart; cell++) sums[cell] += sums[cell + apart];
    return sums[0];
}

static void describe(SiftPatch patch, bool root, uint8_t *descriptor)
{
    Samples samples;
    SiftBins cells[CELLS];
    sample_patch(patch, &samples);
    sum_cells(&samples, cells);
    const float squared_length = descriptor_norm(cells, false);
    for (int cell = 0; cell < CELLS; cell++) sift_limit_cell(&cells[cell], squared_length);
    const float norm = descriptor_norm(cells, root);
    for (int cell = 0; cell < CELLS; cell++) {
        const uint64_t bytes = sift_cell_bytes(&cells[cell], norm, root);
        memcpy(descriptor + cell * sizeof bytes, &bytes, sizeof bytes);
    }
}

void sift_describe_cpu(const SiftPlan *plan, const Features *features)
{
    const SiftPyramid *pyramid = &plan->pyramid;
    const uint32_t chosen_count = *pyramid->lists.chosen_count;
    int spare = plan->settings.max_features - (int)chosen_count;
    uint32_t count = 0;
    for (uint32_t chosen = 0; chosen < chosen_count; chosen++) {
        const SiftPoint point = sift_chosen_point(pyramid, chosen);
        const SiftAngles angles = find_angles(pyramid, point, plan->settings.orientations);
        const int further = min_int(sift_further_angles(&angles), spare);
        spare -= further;
        for (int rank = 0; rank <= further; rank++, count++) {
            const float angle = angles.angle[rank];
            features->keypoints[count] = sift_keypoint(pyramid, point, angle);
            describe(sift_descriptor_patch(pyramid, point, angle), plan->settings.root,
                     features->descriptors + (size_t)count * SACCADE_SIFT_BYTES);
        }
    }
    *features->header = (SaccadeFeatures){.count = count};
}
