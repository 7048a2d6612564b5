/* Prints the distance straight ahead and the number of tracked points, for each frame of the demo.
 *
 *     cc read_depth.c $(pkg-config --cflags --libs saccade-client) && ./a.out [FRAMES] */
#include <errno.h>
#include <inttypes.h>
#include <saccade/reader.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    long frames_left = argc > 1 ? strtol(argv[1], NULL, 10) : -1;
    SaccadeReader *reader;
    int result = saccade_open(&reader, "demo/stereo.depth,tracks", 0);
    while (frames_left != 0 && (result == 0 || saccade_may_retry(result))) {
        const SaccadeFrame *frame;
        result = saccade_read(reader, &frame, 2000);
        if (result == 0) {
            const SaccadeMessage *depth = &frame->messages[0], *tracks = &frame->messages[1];
            const SaccadeCamera *camera = &depth->layout->camera;
            const float *metres = saccade_depth(depth);
            if (metres)
                printf("frame %" PRIu64 ": %.2f m ahead, %zu tracks\n", depth->stamp.frame,
                       metres[camera->height / 2 * camera->width + camera->width / 2],
                       saccade_matches(tracks).count);
            saccade_release(frame);
            frames_left--;
        } else {
            fprintf(stderr, "%s\n", saccade_error());
        }
    }
    saccade_close(reader);
    return result == 0 || result == -ENODATA ? EXIT_SUCCESS : EXIT_FAILURE;
}
