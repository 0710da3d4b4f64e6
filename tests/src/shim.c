// Preloaded into a daemon. It records what has reached the disk, and shifts the wall clock. See shim.rs.
//
// In SHIM_DISK, INODE.synced is a file's bytes, or a folder's names, at its last sync. INODE.live is a hard link, which
// gives the bytes written since, and keeps the number from being used again.

#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void record_names(const char *disk, const char *path, FILE *record) {
  DIR *folder = opendir(path);
  if (!folder) abort();
  for (struct dirent *item; (item = readdir(folder));) {
    struct stat about;
    char live[PATH_MAX];
    if (item->d_name[0] == '.' || fstatat(dirfd(folder), item->d_name, &about, 0)) continue;
    snprintf(live, sizeof live, "%s/%lu.live", disk, about.st_ino);
    if (S_ISREG(about.st_mode)) (void)!linkat(dirfd(folder), item->d_name, AT_FDCWD, live, 0);
    if (S_ISREG(about.st_mode) || S_ISDIR(about.st_mode))
      fprintf(record, "%s %lu %s\n", S_ISDIR(about.st_mode) ? "folder" : "file", about.st_ino, item->d_name);
  }
  closedir(folder);
}

// Through the caller's own descriptor, since closing another would drop the process's locks on the file.
static void record_bytes(int fd, FILE *record) {
  static char block[1 << 16];
  ssize_t length;
  for (off_t at = 0; (length = pread(fd, block, sizeof block, at)) > 0; at += length) fwrite(block, 1, length, record);
  if (length < 0) abort();
}

int fsync(int fd) {
  const char *disk = getenv("SHIM_DISK");
  struct stat about;
  if (fstat(fd, &about)) return -1;

  char path[64], draft[PATH_MAX], synced[PATH_MAX], live[PATH_MAX], name[PATH_MAX] = {0};
  snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  const char *share = getenv("SHIM_SHARE");
  if (share && readlink(path, name, sizeof name - 1) > 0 && !strncmp(name, share, strlen(share))) {
    errno = ENOTSUP;
    return -1;
  }
  if (!disk) return 0;

  snprintf(draft, sizeof draft, "%s/draft", disk);
  snprintf(synced, sizeof synced, "%s/%lu.synced", disk, about.st_ino);
  snprintf(live, sizeof live, "%s/%lu.live", disk, about.st_ino);
  pthread_mutex_lock(&turn);
  FILE *record = fopen(draft, "we");
  if (!record) abort();
  if (S_ISDIR(about.st_mode)) {
    record_names(disk, path, record);
  } else {
    (void)!linkat(AT_FDCWD, path, AT_FDCWD, live, AT_SYMLINK_FOLLOW);
    record_bytes(fd, record);
  }
  if (fclose(record) || rename(draft, synced)) abort();
  pthread_mutex_unlock(&turn);
  return 0;
}

int fdatasync(int fd) { return fsync(fd); }

// SHIM_CLOCK is a symbolic link whose target is a number of seconds, so that a test can change it at any time.
int clock_gettime(clockid_t clock, struct timespec *time) {
  static int (*real)(clockid_t, struct timespec *);
  if (!real) real = dlsym(RTLD_NEXT, "clock_gettime");
  int status = real(clock, time);
  const char *link = clock == CLOCK_REALTIME ? getenv("SHIM_CLOCK") : NULL;
  char seconds[32] = {0};
  if (link && readlink(link, seconds, sizeof seconds - 1) > 0) time->tv_sec += atoll(seconds);
  return status;
}
