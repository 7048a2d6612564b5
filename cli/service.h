/* Tells systemd how a service is doing, by the protocol in sd_notify(3). */
#pragma once

/* Does nothing outside a service. `message` is such as "READY=1". */
void service_notify(const char *message);
