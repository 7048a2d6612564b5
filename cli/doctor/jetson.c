/* Reads the files behind NVIDIA's own tools, which need root. Not yet tried on a Jetson. */
#include "base/text.h"
#include "cli/doctor/report.h"
#include "cuda/device.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_RELEASE = 36 }; /* of Jetson Linux: JetPack 6 */

/* -1 if the text or the label is missing. */
static long number_after(const char *text, const char *label)
{
    const char *found = text ? strstr(text, label) : NULL;
    return found ? strtol(found + strlen(label), NULL, 10) : -1;
}

typedef struct PowerMode {
    long id;
    const char *name;
} PowerMode;

/* MAXN has no limit; the others are named after theirs, as in 15W or MODE_30W. */
static long watts_of(const char *name)
{
    if (!name) return -1;
    return strstr(name, "MAXN") ? LONG_MAX : strtol(name + strcspn(name, "0123456789"), NULL, 10);
}

static void examine_power_mode(Report *report, const char *root)
{
    PowerMode now = {
        number_after(report_read(report, "%s/var/lib/nvpmodel/status", root), "pmode:"), NULL};
    PowerMode best = {0};
    char *rest = report_read(report, "%s/etc/nvpmodel.conf", root);
    for (char *line; (line = text_next_line(&rest));) {
        char *name = strstr(line, "NAME=");
        if (line[0] != '<' || !strstr(line, "POWER_MODEL") || !name) continue;
        name += strlen("NAME=");
        const PowerMode mode = {number_after(line, "ID="), strsep(&name, " >")};
        if (mode.id == now.id) now = mode;
        if (watts_of(mode.name) > watts_of(best.name)) best = mode;
    }
    if (!now.name)
        report_finding(report, VERDICT_NOTE, "power mode", "unknown: see `sudo nvpmodel -q`");
    else if (watts_of(now.name) == watts_of(best.name))
        report_finding(report, VERDICT_OK, "power mode", "%s", now.name);
    else
        report_finding(
            report, VERDICT_NOTE, "power mode",
            "%s. If the supply and the cooling allow, %s is faster: `sudo nvpmodel -m %ld`",
            now.name, best.name, best.id);
}

static void examine_clocks(Report *report, const char *root)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/sys/class/devfreq/*gpu*", root);
    glob_t gpus;
    if (glob(pattern, 0, NULL, &gpus) != 0) return;
    const long low = number_after(report_read(report, "%s/min_freq", gpus.gl_pathv[0]), "");
    const long high = number_after(report_read(report, "%s/max_freq", gpus.gl_pathv[0]), "");
    globfree(&gpus);
    if (low <= 0 || high <= 0) return;
    if (low == high)
        report_finding(report, VERDICT_OK, "GPU clock", "held at %ld MHz", high / 1000000);
    else
        report_finding(
            report, VERDICT_NOTE, "GPU clock",
            "varies from %ld to %ld MHz, and latency with it: `sudo jetson_clocks` holds "
            "it high until the next boot",
            low / 1000000, high / 1000000);
}

void examine_jetson(Report *report, const char *root)
{
    const long release = number_after(report_read(report, "%s/etc/nv_tegra_release", root), "# R");
    if (release < 0) return;
    if (release < OLDEST_RELEASE)
        report_finding(report, VERDICT_PROBLEM, "Jetson",
                       "Jetson Linux %ld is too old: install JetPack 6.1 or later", release);
    else if (!*device_built_architectures())
        report_finding(report, VERDICT_PROBLEM, "Jetson",
                       "this build leaves the GPU idle: `sudo apt install nvidia-jetpack`, then "
                       "build again");
    else
        report_finding(report, VERDICT_OK, "Jetson", "Jetson Linux %ld", release);
    examine_power_mode(report, root);
    examine_clocks(report, root);
}
