#include "cli/doctor/report.h"
#include "drivers/gstreamer.h"
#include "drivers/v4l2.h"
#include "pipeline/publish/endpoint.h"

#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SCARCE_MIB = 256 };

static bool run_a_kernel(const Device *device, Error *err)
{
    Stream stream = {0};
    int sms;
    const bool ran =
        stream_open(&stream, device, 0, WAIT_SLEEP, err) && stream_count_sms(&stream, &sms, err);
    stream_close(&stream);
    return ran;
}

static void examine_gpu(Report *report)
{
    const char *built = device_built_architectures();
    Device device = {0};
    Error err;
    if (!device_open(&device, &(DeviceOptions){0}, &err))
        report_finding(report, VERDICT_PROBLEM, "GPU", "%s", err.text);
    else if (device.backend == BACKEND_CPU && *built)
        report_finding(report, VERDICT_NOTE, "GPU",
                       "%s, so the CPU does the work, more slowly; the build is for CUDA %s",
                       device.why_cpu, built);
    else if (device.backend == BACKEND_CPU)
        report_finding(report, VERDICT_NOTE, "GPU",
                       "%s, so the CPU does the work, more slowly. For an NVIDIA GPU, install the "
                       "CUDA toolkit and build again",
                       device.why_cpu);
    else if (!run_a_kernel(&device, &err))
        report_finding(
            report, VERDICT_PROBLEM, "GPU",
            "%s: %s\nThe build is for %s: build again with -DCMAKE_CUDA_ARCHITECTURES=%d",
            device.name, err.text, built, device.compute_capability);
    else
        report_finding(report, VERDICT_OK, "GPU", "%s, sm_%d, %d SMs, %zu MiB; the build is for %s",
                       device.name, device.compute_capability, device.sms,
                       device.memory_bytes >> 20, built);
    device_close(&device);
}

size_t available_memory(Report *report)
{
    static const char label[] = "MemAvailable:";
    const char *figures = report_read(report, "/proc/meminfo");
    const char *line = figures ? strstr(figures, label) : NULL;
    return line ? (size_t)strtoull(line + strlen(label), NULL, 10) << 10 : 0;
}

static void examine_memory(Report *report)
{
    const size_t mib = available_memory(report) >> 20;
    if (mib)
        report_finding(report, mib < SCARCE_MIB ? VERDICT_NOTE : VERDICT_OK, "memory",
                       "%zu MiB available%s", mib,
                       mib < SCARCE_MIB ? ": close other programs, or the desktop" : "");
}

static bool can_create_in(const RuntimeFolder *folder)
{
    RuntimeFolder parent = *folder;
    const bool exists = access(folder->path, F_OK) == 0;
    return access(exists ? folder->path : dirname(parent.path), W_OK | X_OK) == 0;
}

static void examine_runtime_folder(Report *report)
{
    const RuntimeFolder folder = endpoint_folder();
    if (access(folder.path, F_OK) == 0 && saccade_check_folder(&folder) != 0)
        report_finding(report, VERDICT_PROBLEM, "permissions", "%s", saccade_error());
    else if (!can_create_in(&folder))
        report_finding(report, VERDICT_PROBLEM, "permissions",
                       "no socket can be made in %s: create it for this user, or set "
                       "SACCADE_RUNTIME_DIR to another folder",
                       folder.path);
    else
        report_finding(report, VERDICT_OK, "permissions", "sockets go in %s", folder.path);
    RuntimeFolder searched[2];
    if (saccade_runtime_folders(searched) == 2 && access(searched[1].path, F_OK) == 0 &&
        access(searched[1].path, X_OK) != 0)
        report_finding(report, VERDICT_NOTE, "permissions",
                       "services' results cannot be read: join the group that owns %s, and log in "
                       "again",
                       searched[1].path);
}

static void print_stable_names(const char *device, FILE *out)
{
    struct stat node, target;
    glob_t links;
    if (stat(device, &node) != 0 || glob("/dev/v4l/by-*/*", 0, NULL, &links) != 0) return;
    for (size_t i = 0; i < links.gl_pathc; i++)
        if (stat(links.gl_pathv[i], &target) == 0 && target.st_rdev == node.st_rdev)
            fprintf(out, "\n  also %s", links.gl_pathv[i]);
    globfree(&links);
}

/* False for a node that is no camera, as a USB camera's second one usually is not. */
static bool examine_camera(Report *report, const char *device)
{
    char text[8192] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    Error err;
    const bool described =
        out ? v4l2_describe(device, out, &err) : error_errno(&err, "cannot describe it");
    if (described) print_stable_names(device, out);
    if (out) fclose(out);
    if (!described && err.kind == ERROR_INPUT) return false;
    report_finding(report, described ? VERDICT_OK : VERDICT_PROBLEM, "camera", "%s: %s", device,
                   described ? text : err.text);
    return true;
}

static void examine_cameras(Report *report)
{
    int cameras = 0;
    glob_t nodes;
    if (glob("/dev/video[0-9]*", 0, NULL, &nodes) == 0) {
        for (size_t i = 0; i < nodes.gl_pathc; i++)
            cameras += examine_camera(report, nodes.gl_pathv[i]);
        globfree(&nodes);
    }
    if (cameras == 0)
        report_finding(
            report, VERDICT_NOTE, "camera",
            "there is none at /dev/video*. Check the cable and `sudo dmesg`; a CSI camera "
            "must be chosen in jetson-io, and a container needs --device");
}

static void examine_gstreamer(Report *report)
{
    static const struct {
        const char *element, *use, *package;
    } wanted[] = {
        {"appsink", "every pipeline", "gstreamer1.0-plugins-base"},
        {"rtspsrc", "network cameras", "gstreamer1.0-plugins-good"},
        {"h264parse", "H.264 and H.265", "gstreamer1.0-plugins-bad"},
        {"avdec_h264", "decoding them on the CPU", "gstreamer1.0-libav"},
    };
    char version[64];
    Error err;
    if (!gstreamer_version(version, sizeof version, &err)) {
        report_finding(report, VERDICT_NOTE, "GStreamer", "%s", err.text);
        return;
    }
    report_finding(report, VERDICT_OK, "GStreamer", "%s, %s NVIDIA's elements for Jetson", version,
                   gstreamer_has_element("nvvidconv") ? "with" : "without");
    for (int i = 0; i < COUNT_OF(wanted); i++)
        if (!gstreamer_has_element(wanted[i].element))
            report_finding(report, VERDICT_NOTE, "GStreamer",
                           "no %s, for %s: `sudo apt install %s`", wanted[i].element, wanted[i].use,
                           wanted[i].package);
}

void examine_machine(Report *report)
{
    examine_gpu(report);
    examine_jetson(report, "");
    examine_memory(report);
    examine_runtime_folder(report);
    examine_cameras(report);
    examine_gstreamer(report);
}
