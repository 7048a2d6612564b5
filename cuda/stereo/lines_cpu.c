/* The lines on the CPU. */
#include "cuda/stereo/hiding.h"
#include "cuda/stereo/steps.h"

static void follow_line(const Workspace *work, const Line *line)
{
    int best_key = INT32_MIN;
    for (int along = 1, score = 0, sides = 0; along <= LINE_CELLS; along++) {
        score += score_along(work, line, along);
        sides += sides_along(work, line, along);
        best_key = max_int(best_key, end_key(score, sides, along));
    }
    const int length = length_earned(work, line, best_key);
    for (int along = 1; along <= length; along++) take_cell(work, line, along);
}

void stereo_lines_cpu(const Workspace *work)
{
    for (int row = 0; row < work->rows; row += line_stride(work))
        for (int column = 0; column < work->columns; column += line_stride(work))
            for (int direction = 0; direction < DIRECTIONS; direction++) {
                const Line line = line_from(work, column, row, direction);
                if (is_seed(work, &line) && is_promising(work, &line)) follow_line(work, &line);
            }
    for (int i = 0; i < *work->mended_count; i++)
        work->mended[i].hidden_reach = hidden_reach(work, work->mended[i].cell);
    for (int i = 0; i < *work->mended_count; i++) undo_mending(work, work->mended[i]);
}
