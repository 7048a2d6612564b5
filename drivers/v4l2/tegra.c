/* Written from the source of NVIDIA's driver (camera/vi/ in linux-nv-oot), and not yet tried on a
 * Jetson. Its bit shift and its way of losing frames are dealt with in driver.c. */
#include "base/clock.h"
#include "drivers/v4l2/camera.h"

enum { ROW_ALIGN = 64, FRAME_RATE_FACTOR = 1000000 };

static bool set_if_present(const Camera *camera, const char *name, int64_t value, Error *err)
{
    return !camera_has_control(camera, name) || camera_set_number(camera, name, value, err);
}

/* The controls keep what the last program left in them. */
bool tegra_before_format(const Camera *camera, const V4l2Settings *settings, Error *err)
{
    /* Without it, starting the stream puts back the mode's own exposure, gain and rate. */
    const bool override = settings->control_words > 0 || settings->fps > 0;
    return set_if_present(camera, "bypass_mode", 0, err) && /* or frames go to the ISP */
           set_if_present(camera, "preferred_stride", 0, err) &&
           set_if_present(camera, "override_enable", override, err);
}

/* The hardware needs aligned rows, but the driver does not round them up by itself. */
bool tegra_align_rows(const Camera *camera, Error *err)
{
    const int64_t stride = camera->pixels.plane_fmt[0].bytesperline;
    return stride % ROW_ALIGN == 0 ||
           set_if_present(camera, "preferred_stride", (stride / ROW_ALIGN + 1) * ROW_ALIGN, err);
}

bool tegra_check_rows(const Camera *camera, Error *err)
{
    const uint32_t stride = camera->pixels.plane_fmt[0].bytesperline;
    return stride % ROW_ALIGN == 0 ||
           error_input(err,
                       "rows of %u bytes would come out sheared, since a Jetson needs a multiple "
                       "of %d: choose another width",
                       stride, ROW_ALIGN);
}

bool tegra_set_rate(const Camera *camera, double fps, Error *err)
{
    return camera_set_number(camera, "frame_rate", (int64_t)(fps * FRAME_RATE_FACTOR + 0.5), err) ||
           error_suffix(err, "; `fps` sets it in millionths of a frame a second");
}

/* Its stamps are readings of the system counter, which started before the kernel did. */
int64_t tegra_clock_offset_ns(void)
{
#ifdef __aarch64__
    uint64_t ticks, hertz;
    __asm__ volatile("isb; mrs %0, cntvct_el0; mrs %1, cntfrq_el0" : "=r"(ticks), "=r"(hertz));
    return clock_now_ns() - (int64_t)(ticks / hertz * NS_PER_S + ticks % hertz * NS_PER_S / hertz);
#else
    return 0;
#endif
}
