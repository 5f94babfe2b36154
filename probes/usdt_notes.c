/* Finds USDT probes in ELF files, by the notes that <sys/sdt.h> leaves. */
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "probes/maps.h"
#include "probes/usdt.h"

#define NT_STAPSDT 3
/* The addresses of the probe, the base and the semaphore precede the provider's name. */
#define PROVIDER_OFFSET (3 * sizeof(uint64_t))

struct search {
	const char *provider;
	char *path;
	size_t path_bytes;
};

static bool notes_have(Elf_Data *notes, const char *provider)
{
	size_t next = 0, name_at, text_at, provider_bytes = strlen(provider) + 1;
	const char *bytes = notes->d_buf;
	GElf_Nhdr note;

	while ((next = gelf_getnote(notes, next, &note, &name_at, &text_at)))
		if (note.n_type == NT_STAPSDT && note.n_namesz == sizeof("stapsdt") &&
		    note.n_descsz >= PROVIDER_OFFSET + provider_bytes &&
		    !memcmp(bytes + text_at + PROVIDER_OFFSET, provider, provider_bytes))
			return true;
	return false;
}

bool usdt_file_has(const char *path, const char *provider)
{
	int fd = open_regular_file(path, O_RDONLY);
	Elf_Scn *section = NULL;
	bool found = false;
	Elf *elf;

	if (fd < 0)
		return false;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	while (!found && (section = elf_nextscn(elf, section))) {
		GElf_Shdr header;
		Elf_Data *notes;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_NOTE)
			continue;
		notes = elf_getdata(section, NULL);
		found = notes && notes_have(notes, provider);
	}
	elf_end(elf);
	close(fd);
	return found;
}

static bool mapping_has(const struct mapping *mapping, void *arg)
{
	const struct search *search = arg;

	if (!mapping->executable)
		return false;
	mapping_path(mapping, search->path, search->path_bytes);
	return usdt_file_has(search->path, search->provider);
}

int usdt_find(pid_t pid, const char *provider, char *path, size_t path_bytes)
{
	return maps_find(pid, mapping_has, &(struct search){ provider, path, path_bytes })
		       ? 0
		       : -ENOENT;
}
