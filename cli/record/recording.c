#include "cli/record/recording.h"

#include "base/clock.h"
#include "drivers/image_file.h"
#include "drivers/whole_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_BYTES = 64, WHOLE_RECORDING = -1 };

typedef struct Path {
    char text[PATH_MAX];
} Path;

static Path path_of(const Recording *recording, int eye, const char *name)
{
    Path path;
    if (eye == WHOLE_RECORDING)
        snprintf(path.text, sizeof path.text, "%s/mav0", recording->folder);
    else
        snprintf(path.text, sizeof path.text, "%s/mav0/cam%d/%s", recording->folder, eye, name);
    return path;
}

static Path path_of_image(const Recording *recording, int eye, int64_t time_ns)
{
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "data/%" PRId64 ".png", time_ns);
    return path_of(recording, eye, name);
}

bool recording_claim(Recording *recording, const char *folder, Error *err)
{
    *recording = (Recording){.folder = folder, .lists = {-1, -1}};
    if (names_standard_output(folder))
        return error_input(err, "a recording is a folder, and cannot go to standard output");
    if (strlen(folder) > PATH_MAX - 2 * NAME_BYTES)
        return error_input(err, "the folder's name is too long");
    recording->made_folder = mkdir(folder, 0777) == 0;
    if (!recording->made_folder && errno != EEXIST)
        return error_input_errno(err, "cannot create %s", folder);
    if (mkdir(path_of(recording, WHOLE_RECORDING, "").text, 0777) == 0) return true;
    return errno == EEXIST
               ? error_input(err, "%s already holds a recording: choose another folder", folder)
               : error_input_errno(err, "cannot record in %s", folder);
}

/* 17 digits give back every bit, and the point makes them a number to any YAML parser. */
static void print_numbers(FILE *to, const char *key, const double *numbers, int count)
{
    fprintf(to, "%s: [", key);
    for (int i = 0; i < count; i++)
        fprintf(to, "%s%#.17g", i == 0 ? "" : i % 4 ? ", " : ",\n    ", numbers[i]);
    fputs("]\n", to);
}

static void print_calibration(FILE *to, const SaccadeCamera *camera)
{
    double pose[16] = {[15] = 1};
    for (int i = 0; i < 12; i++)
        pose[i] = i % 4 < 3 ? camera->rotation[i / 4 * 3 + i % 4] : camera->translation[i / 4];
    int coefficients = COUNT_OF(camera->distortion);
    while (coefficients > 4 && camera->distortion[coefficients - 1] == 0) coefficients--;
    if (coefficients > 5) coefficients = COUNT_OF(camera->distortion);

    fputs("\nT_BS:\n  cols: 4\n  rows: 4\n", to);
    print_numbers(to, "  data", pose, COUNT_OF(pose));
    fputs("\ncamera_model: pinhole\n", to);
    print_numbers(to, "intrinsics", (double[]){camera->fx, camera->fy, camera->cx, camera->cy}, 4);
    fprintf(to, "distortion_model: %s\n",
            camera->lens == SACCADE_LENS_EQUIDISTANT ? "equidistant" : "radial-tangential");
    print_numbers(to, "distortion_coefficients", camera->distortion, coefficients);
    fprintf(to, "\n# In metres; 0 unless the images are rectified.\nrectified_baseline: %#.17g\n",
            camera->rectified ? camera->baseline : 0);
}

static bool write_sensor(const Recording *recording, int eye, double rate_hz, Error *err)
{
    const SaccadeLayout *layout = &recording->layouts[eye];
    WholeFile file;
    if (!whole_file_open(&file, path_of(recording, eye, "sensor.yaml").text, err)) return false;
    fprintf(file.stream,
            "sensor_type: camera\ncomment: Recorded by Saccade\nresolution: [%u, %u]\n",
            layout->camera.width, layout->camera.height);
    if (rate_hz > 0) fprintf(file.stream, "rate_hz: %.3f\n", rate_hz);
    if (layout->format == SACCADE_DEPTH16)
        fprintf(file.stream, "depth_unit: %#.17g\n", layout->depth_unit);
    if (layout->camera.lens != SACCADE_LENS_UNKNOWN)
        print_calibration(file.stream, &layout->camera);
    return whole_file_close(&file, true, err);
}

static bool append_whole(int list, const char *row, size_t length)
{
    for (ssize_t written = 0; length > 0; row += written, length -= written) {
        written = write(list, row, length);
        if (written < 0) return false;
    }
    return true;
}

/* To every list or to none. */
static bool append_row(Recording *recording, const char *row, Error *err)
{
    for (int eye = 0; eye < recording->eyes; eye++) {
        if (append_whole(recording->lists[eye], row, strlen(row))) continue;
        error_errno(err, "cannot write %s", path_of(recording, eye, "data.csv").text);
        for (; eye >= 0; eye--)
            if (ftruncate(recording->lists[eye], recording->list_bytes) != 0)
                error_suffix(err, "; remove the last row of cam%d/data.csv", eye);
        return false;
    }
    recording->list_bytes += (off_t)strlen(row);
    return true;
}

bool recording_begin(Recording *recording, const SaccadeLayout *layouts, int eyes, Error *err)
{
    recording->eyes = eyes;
    for (int eye = 0; eye < eyes; eye++) {
        recording->layouts[eye] = layouts[eye];
        const Path list = path_of(recording, eye, "data.csv");
        if (mkdir(path_of(recording, eye, "").text, 0777) == 0 &&
            mkdir(path_of(recording, eye, "data").text, 0777) == 0)
            recording->lists[eye] =
                open(list.text, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
        if (recording->lists[eye] < 0) return error_errno(err, "cannot create %s", list.text);
        if (!write_sensor(recording, eye, 0, err)) return false;
    }
    return append_row(recording, "#timestamp [ns],filename\n", err);
}

bool recording_write_images(const Recording *recording, int64_t time_ns, const Image *images,
                            bool compress, Error *err)
{
    for (int eye = 0; eye < recording->eyes; eye++) {
        WholeFile file;
        if (!whole_file_open(&file, path_of_image(recording, eye, time_ns).text, err) ||
            !whole_file_close(&file,
                              image_file_encode_png(&images[eye], compress, file.stream, err), err))
            return false;
    }
    return true;
}

bool recording_list_frame(Recording *recording, int64_t time_ns, Error *err)
{
    char row[NAME_BYTES];
    snprintf(row, sizeof row, "%" PRId64 ",%" PRId64 ".png\n", time_ns, time_ns);
    if (!append_row(recording, row, err)) return false;
    if (recording->frames++ == 0) recording->first_ns = time_ns;
    recording->last_ns = time_ns;
    return true;
}

/* What cannot be removed does no harm, here or below. */
void recording_remove_images(const Recording *recording, int64_t time_ns)
{
    for (int eye = 0; eye < recording->eyes; eye++)
        unlink(path_of_image(recording, eye, time_ns).text);
}

static void remove_empty(const Recording *recording)
{
    static const char *const names[] = {"data.csv", "sensor.yaml", "data", ""};
    for (int eye = 0; eye < recording->eyes; eye++)
        for (int i = 0; i < COUNT_OF(names); i++) remove(path_of(recording, eye, names[i]).text);
    rmdir(path_of(recording, WHOLE_RECORDING, "").text);
    if (recording->made_folder) rmdir(recording->folder);
}

bool recording_close(Recording *recording, Error *err)
{
    const double seconds = (double)(recording->last_ns - recording->first_ns) / NS_PER_S;
    Error ignored; /* on a full disk the file stays as it was, without the rate */
    for (int eye = 0; eye < recording->eyes && recording->frames > 1; eye++)
        write_sensor(recording, eye, (double)(recording->frames - 1) / seconds, &ignored);
    /* A robot is often switched off next. This also reports writes that failed on their way. */
    const bool stored = recording->frames == 0 || syncfs(recording->lists[0]) == 0 ||
                        error_errno(err, "cannot write %s to its disk", recording->folder);
    for (int eye = 0; eye < recording->eyes; eye++)
        if (recording->lists[eye] >= 0) close(recording->lists[eye]);
    if (recording->frames == 0) remove_empty(recording);
    return stored;
}
