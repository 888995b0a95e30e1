/* Findings about /dev/kfd and the render nodes. Groups go by number: their names differ inside a container. */
#include "doctor.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { GID_UNMAPPED = 65534, DRM_MAJOR = 226 };

/* How to start this kind of container with its GPUs, or NULL on a host. */
static const char *restart_command(const struct host *host, const char *flags)
{
	if (!host->container)
		return NULL;
	if (text_same(host->container, "apptainer"))
		return "apptainer run --rocm --bind /dev/kfd,/dev/dri IMAGE";
	if (text_same(host->container, "kubernetes"))
		return "kubectl set resources deployment/NAME --limits=amd.com/gpu=1";
	if (text_after(host->container, "lxc"))
		return "lxc config device add NAME gpu gpu && lxc config device add NAME kfd unix-char path=/dev/kfd";
	if (text_same(host->container, "systemd-nspawn"))
		return "systemd-nspawn --bind=/dev/kfd --bind=/dev/dri --property='DeviceAllow=char-kfd rw' "
		       "--property='DeviceAllow=char-drm rw' -M NAME";
	return text_format("%s run --device /dev/kfd --device /dev/dri%s IMAGE",
			   text_same(host->container, "podman") ? "podman" : "docker", flags);
}

static const char *make_node(const struct doctor *d, const char *path, int64_t major, int64_t minor)
{
	const char *sudo = doctor_sudo(d);

	return text_format("%smknod -m 660 %s c %" PRId64 " %" PRId64 " && %sudevadm trigger %s", sudo, path, major,
			   minor, sudo, path);
}

static const char *reload(const struct doctor *d)
{
	return text_format("%smodprobe -r amdgpu && %smodprobe amdgpu", doctor_sudo(d), doctor_sudo(d));
}

static void report_missing(struct doctor *d, enum finding_kind kind, const char *what, const char *host_fix)
{
	const struct host *host = &d->machine->host;

	doctor_add(d, kind, SEVERITY_ERROR, NULL,
		   host->container ? text_format("The kernel has an AMD GPU, but this container (%s) was not given %s, "
						 "so programs find no "
						 "GPU. Start it again, from the host, with the devices.",
						 host->container, what)
				   : text_format("The kernel has an AMD GPU, but %s is missing, so programs find no "
						 "GPU. Unless a sandbox "
						 "hides it, the node was deleted.",
						 what),
		   host->container ? restart_command(host, "") : host_fix);
}

static void report_cgroup(struct doctor *d, const struct device *device)
{
	const struct host *host = &d->machine->host;
	const uint32_t major =
		device->major || device != &d->machine->kfd ? device->major : (uint32_t)host->kfd_major.value;
	const char *number = major ? text_format("%" PRIu32 ":%" PRIu32, major, device->minor) : NULL;
	const char *fix = restart_command(host, "");

	if (text_after(host->container, "lxc") && number)
		fix = text_format("echo 'lxc.cgroup2.devices.allow = c %s rwm' >>/var/lib/lxc/NAME/config", number);
	doctor_add(
		d, FINDING_CGROUP_DENIED, SEVERITY_ERROR, NULL,
		text_format(
			"The device cgroup refuses %s%s (EPERM), so programs find no GPU; no group or mode helps. %s",
			device->path, number ? text_format(", device %s", number) : "",
			host->container ? "Allow it on the host. The major number of /dev/kfd can change at each boot."
					: "Probably this job asked for no GPU, or this service restricts its devices; "
					  "its cgroup says which."),
		fix ? fix : "cat /proc/self/cgroup");
}

static bool is_in_group(const struct host *host, uint32_t gid)
{
	for (size_t i = 0; i < host->gid_count; i++)
		if (host->gids[i] == gid)
			return true;
	return false;
}

static bool mode_allows(const struct host *host, const struct device *device)
{
	const uint32_t shift = device->uid == host->uid ? 6 : is_in_group(host, device->gid) ? 3 : 0;

	return device->has_owner && (!host->uid || (device->mode >> shift & 6) == 6);
}

static struct group group_of(const struct host *host, uint32_t gid)
{
	for (size_t i = 0; i < host->group_count; i++)
		if (host->groups[i].gid == gid)
			return host->groups[i];
	return (struct group){ .gid = gid };
}

/* The nodes that refuse this process, and what their groups have in common. */
struct denial {
	struct list evidence, to_join, gids;
	bool by_policy; /* the mode allows it */
	bool unjoinable;
};

static void add_denied(const struct host *host, const struct device *device, struct denial *denial)
{
	const struct group group = group_of(host, device->gid);
	const char *gid = text_format("%" PRIu32, device->gid);
	const bool is_new = !list_has(&denial->gids, gid);

	if (denial->evidence.count < 2 || is_new)
		list_add(&denial->evidence,
			 !device->has_owner
				 ? device->path
				 : text_format("%s (mode %04" PRIo32 ", group %s%s%s)", device->path, device->mode, gid,
					       group.name ? " " : "", group.name ? group.name : ""));
	list_add_once(&denial->gids, gid);
	denial->by_policy |= mode_allows(host, device);
	denial->unjoinable |= (device->mode & 060) != 060 || !device->gid || device->gid == GID_UNMAPPED ||
			      text_in(group.name, "root wheel sudo adm admin disk shadow docker nogroup nobody");
	if (is_new && !group.lists_user)
		list_add(&denial->to_join, group.name ? group.name : gid);
}

static const char *join_command(const struct doctor *d, const struct denial *denial)
{
	const char *sudo = doctor_sudo(d), *user = d->machine->host.user;
	struct buf out = { 0 };
	uint64_t gid = 0;

	for (size_t i = 0; i < denial->to_join.count; i++)
		if (parse_number(denial->to_join.items[i], 10, UINT32_MAX, &gid)) /* usermod wants the group to exist */
			buf_printf(&out, "%sgroupadd -f -g %" PRIu64 " gpu%" PRIu64 " && ", sudo, gid, gid);
	buf_printf(&out, "%susermod -aG %s %s", sudo, quote_sh(list_join(&denial->to_join, ",")),
		   user ? quote_sh(user) : "\"$(id -un)\"");
	return out.data;
}

static void report_denied_in_container(struct doctor *d, enum finding_kind kind, const char *seen,
				       const struct denial *denial)
{
	const struct host *host = &d->machine->host;
	const bool keep = text_same(host->container, "podman") || list_has(&denial->gids, "65534");
	const char *flags = keep ? " --group-add keep-groups"
				 : text_format(" --group-add %s", list_join(&denial->gids, " --group-add "));
	const char *advice =
		text_format("In a container only the group's number counts: start it again with group %s added.",
			    list_join(&denial->gids, " and "));
	const char *fix = restart_command(host, flags);

	if (list_has(&denial->gids, "65534"))
		advice = "The host's group is not mapped into this container: start it again with the groups of a host "
			 "user who is in it.";
	if (text_same(host->container, "kubernetes"))
		fix = text_format(
			"kubectl patch deployment/NAME -p '{\"spec\":{\"template\":{\"spec\":{\"securityContext\":"
			"{\"supplementalGroups\":[%s]}}}}}'",
			list_join(&denial->gids, ","));
	else if (!text_in(host->container, "docker podman oci")) /* its users and groups are as on a host */
		fix = denial->to_join.count && !denial->unjoinable ? join_command(d, denial) : fix;
	doctor_add(d, kind, SEVERITY_ERROR, NULL, text_format("%s %s", seen, advice), fix);
}

static void report_denied(struct doctor *d, enum finding_kind kind, const struct denial *denial)
{
	const struct host *host = &d->machine->host;
	const char *sudo = doctor_sudo(d), *user = host->user ? host->user : text_format("uid %" PRIu32, host->uid);
	const char *seen = text_format("%s may not open %s, which stops the runtime for every GPU.", user,
				       list_join(&denial->evidence, " or "));

	if (denial->by_policy && host->selinux_label)
		doctor_add(d, FINDING_SELINUX, SEVERITY_ERROR, NULL,
			   text_format("%s The mode allows it, so SELinux, which confines this process as %s, probably "
				       "refuses it; "
				       "ausearch -m avc confirms that.%s",
				       seen, host->selinux_label, host->container ? " Cure it on the host." : ""),
			   strstr(host->selinux_label, "container")
				   ? "sudo setsebool -P container_use_devices=1"
				   : text_format("%sausearch -m avc -ts recent", sudo));
	else if (denial->by_policy)
		doctor_add(d, kind, SEVERITY_ERROR, NULL,
			   text_format("%s The mode allows it, so probably an ACL, a nodev mount or a security module "
				       "refuses it.",
				       seen),
			   text_format("getfacl /dev/kfd /dev/dri/renderD*; %sdmesg | grep -i denied", sudo));
	else if (host->container)
		report_denied_in_container(d, kind, seen, denial);
	else if (denial->unjoinable)
		doctor_add(d, kind, SEVERITY_ERROR, NULL,
			   text_format("%s No group that one should join has access, so the udev rule for it is "
				       "missing. Add one, then "
				       "log in again.",
				       seen),
			   text_format("echo 'KERNEL==\"kfd|renderD*\", GROUP=\"render\", MODE=\"0660\"' | %stee "
				       "/etc/udev/rules.d/70-gpu.rules "
				       "&& %sgroupadd -fr render && %susermod -aG render %s && %sudevadm control "
				       "--reload && %sudevadm trigger",
				       sudo, sudo, sudo, host->user ? quote_sh(host->user) : "\"$(id -un)\"", sudo,
				       sudo));
	else if (denial->to_join.count)
		doctor_add(d, kind, SEVERITY_ERROR, NULL,
			   text_format("%s The account is not in that group. After joining, log in again, or restart "
				       "the service.",
				       seen),
			   join_command(d, denial));
	else
		doctor_add(d, kind, SEVERITY_ERROR, NULL,
			   text_format("%s The account is in that group, but this session began before it joined: log "
				       "in again, or "
				       "restart the service.",
				       seen),
			   host->user ? text_format("su - %s", quote_sh(host->user)) : NULL);
}

static void examine_denials(struct doctor *d)
{
	const struct machine *m = d->machine;
	struct denial denial = { 0 };

	if (m->kfd.error == EACCES)
		add_denied(&m->host, &m->kfd, &denial);
	for (size_t i = 0; i < m->gpu_count; i++)
		if (m->gpus[i].render.error == EACCES)
			add_denied(&m->host, &m->gpus[i].render, &denial);
	if (denial.evidence.count)
		report_denied(d, m->kfd.error == EACCES ? FINDING_KFD_DENIED : FINDING_RENDER_DENIED, &denial);
}

static bool is_wedged(int error)
{
	return error && error != EACCES && error != EPERM && !error_is_absence(error);
}

/* Some nodes open, yet access() refuses them: PyTorch asks first, and gives up. */
static void examine_disagreement(struct doctor *d, const struct device *device, const struct gpu_row *gpu)
{
	if (!device->error && (device->access_error == EPERM || device->exists_error == EPERM))
		doctor_add(d, FINDING_CGROUP_DENIED, SEVERITY_WARNING, gpu,
			   text_format("%s opens, but access() on it gives EPERM, so programs that ask first, as "
				       "PyTorch does, find no "
				       "GPU. The device cgroup must grant rwm, not just rw.",
				       device->path),
			   d->machine->host.container ? restart_command(&d->machine->host, "")
						      : "cat /proc/self/cgroup");
}

static void examine_render_nodes(struct doctor *d)
{
	const struct machine *m = d->machine;
	const struct gpu *first = &m->gpus[0];

	if (d->verdict->withheld_count == m->gpu_count && (first->refused || first->render.error == EPERM))
		report_cgroup(d, first->render.path ? &first->render : &(struct device){ .path = "every render node" });
	else if (d->verdict->withheld_count == m->gpu_count)
		report_missing(d, FINDING_RENDER_MISSING, first->render.path,
			       make_node(d, first->render.path, DRM_MAJOR, first->minor.value));
	for (size_t i = 0; i < d->report->gpu_count; i++) {
		const struct gpu_row *row = &d->report->gpus[i];

		examine_disagreement(d, &row->gpu->render, row);
		if (is_wedged(row->gpu->render.error))
			doctor_add(d, FINDING_RENDER_DENIED, SEVERITY_ERROR, row,
				   text_format("opening %s gives %s. That is no matter of permissions: the driver has "
					       "probably lost this "
					       "GPU, and the runtime stops for all. Reload it, or reboot.",
					       row->gpu->render.path, error_name(row->gpu->render.error)),
				   reload(d));
	}
}

void doctor_access(struct doctor *d)
{
	const struct machine *m = d->machine;
	struct buf lent = { 0 };

	for (size_t i = 0; i < m->other_count; i++)
		if (m->others[i]->vendor.value == VENDOR_AMD && text_same(m->others[i]->driver, "vfio-pci"))
			buf_printf(&lent, " vfio-pci holds %s.", m->others[i]->pci);
	if (error_is_absence(m->kfd.error)) {
		report_missing(d, FINDING_KFD_MISSING, "/dev/kfd",
			       m->host.kfd_major.known ? make_node(d, "/dev/kfd", m->host.kfd_major.value, 0)
						       : reload(d));
	} else if (m->kfd.error == EPERM) {
		report_cgroup(d, &m->kfd);
	} else if (is_wedged(m->kfd.error)) {
		doctor_add(d, FINDING_KFD_WEDGED, SEVERITY_ERROR, NULL,
			   text_format("Opening /dev/kfd gives %s, so no GPU works. That is no matter of permissions: "
				       "KFD stays broken "
				       "after a GPU was unbound or unplugged.%s Reload the driver, or reboot.",
				       error_name(m->kfd.error), buf_text(&lent)),
			   reload(d));
	} else {
		examine_denials(d);
		examine_disagreement(d, &m->kfd, NULL);
		examine_render_nodes(d);
	}
}
