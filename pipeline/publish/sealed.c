#include "pipeline/publish/sealed.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

bool sealed_open(Sealed *memory, const char *label, size_t bytes, Sharing sharing, Error *err)
{
    /* F_SEAL_FUTURE_WRITE spares the mapping that exists by then, which is ours. */
    const int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL |
                      (sharing == OTHERS_READ ? F_SEAL_FUTURE_WRITE : 0);
    void *data = MAP_FAILED;
    const int fd = memfd_create(label, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && ftruncate(fd, (off_t)bytes) == 0)
        data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (data != MAP_FAILED && fcntl(fd, F_ADD_SEALS, seals) == 0) {
        *memory = (Sealed){data, bytes, fd};
        return true;
    }
    error_errno(err, "cannot get %zu bytes of shared memory for %s", bytes, label);
    if (data != MAP_FAILED) munmap(data, bytes);
    if (fd >= 0) close(fd);
    return false;
}

void sealed_close(Sealed *memory)
{
    if (!memory->data) return;
    munmap(memory->data, memory->bytes);
    close(memory->fd);
    memory->data = NULL;
}
