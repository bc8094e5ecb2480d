package programs

const (
	formats = "formats or overwrites a disk"
	mounts  = "changes the machine's disks or mounts"
)

// disks holds the programs that format, partition and mount.
var disks = []Row{
	{
		Name: `mkfs mkfs.* mke2fs mkdosfs mkntfs mkexfatfs mkswap newfs newfs_* blkdiscard nwipe scrub zerofree
			sg_format sg_sanitize pvcreate pvremove mkudffs mkreiserfs jfs_mkfs make-bcache fdformat ufiformat
			f3write flash_erase flash_eraseall nandwrite ubiformat`, Rest: Disk,
	},
	{Name: "blkzone", Sub: []Row{{Name: "reset", Rest: Disk}}},
	{Name: "gpart gpt", Sub: []Row{{Name: "create destroy delete remove", Class: forbidden, Does: formats}}},
	{Name: "asr", Sub: []Row{{Name: "restore", Class: forbidden, Does: formats}}},
	{Name: "bmaptool", Sub: []Row{{Name: "copy", Rest: Read, Last: Write}}},
	{Name: "udisksctl", When: []Row{{If: "mount unmount power-off loop-* lock unlock", Class: system, Does: mounts}}},
	{
		Name: "wipefs", Dry: "-n --no-act",
		Flags: Flags{Data: "-t -o"},
		When:  []Row{{If: "-a -o --all --offset", Rest: Disk}},
	},
	{Name: "fdisk sfdisk cfdisk gdisk cgdisk", Rest: Disk, When: []Row{{If: "-l --list --dump -d&#1", Rest: Data}}},
	{Name: "sgdisk", Rest: Disk, When: []Row{{If: "-p&!-Z&!-z&!-o&!-n&!-d --print&!--zap-all", Rest: Data}}},
	{
		Name:  "parted",
		Flags: Flags{Data: "-a"},
		First: []Role{Disk},
		When:  []Row{{If: "-l --list print&!mk*&!rm&!resize*", Rest: Data}},
	},
	{Name: "badblocks", When: []Row{{If: "-w", Rest: Disk}}},
	{Name: "ddrescue", First: []Role{Read, Write}, Rest: Write},
	{Name: "hdparm", Class: system, Is: Privileged, When: []Row{
		{
			If:    "--security-erase* --write-sector --trim-sector-ranges* --sanitize-* --make-bad-sector",
			Class: forbidden, Does: formats,
		},
		{If: "-I -i -t -T", Class: routine},
	}},
	{Name: "nvme", Sub: []Row{{Name: "format sanitize write write-zeroes delete-ns", Class: forbidden, Does: formats}}},
	{Name: "cryptsetup", Class: system, Does: mounts, Is: Privileged, Sub: []Row{
		{Name: "luksFormat erase luksErase reencrypt", Class: forbidden, Does: formats},
		{Name: "status luksDump isLuks benchmark"},
	}},
	{Name: "mdadm", Class: system, Does: mounts, Is: Privileged, When: []Row{
		{If: "--create -C --zero-superblock", Class: forbidden, Does: formats},
		{If: "--detail --examine --query -D -E -Q", Class: routine},
	}},
	{Name: "diskutil", Is: Switches | Nested, Class: system, Does: mounts, Sub: []Row{
		{Name: "list info information activity verify*"},
		{
			Name:  "erase* zerodisk randomdisk secureerase reformat partitiondisk deletecontainer deletevolume",
			Class: forbidden, Does: formats,
		},
	}},
	{Name: "diskpart", Class: forbidden, Does: formats},
	{Name: "lvremove vgremove", Class: irreversible, Does: "destroys a volume", Is: Privileged},
	{Name: "zfs zpool btrfs", Is: Nested | Privileged, Class: system, Does: mounts, Sub: []Row{
		{Name: "list get status show df du usage iostat history diff version"},
		{Name: "destroy delete rollback", Class: irreversible, Does: "destroys a volume"},
		{Name: "create add attach replace", Dry: "-n", Class: system, Does: mounts, When: []Row{
			{If: "/dev/* sd* vd* xvd* nvme*", Class: forbidden, Does: formats},
		}},
		{Name: "labelclear", Class: forbidden, Does: formats},
	}},
	{Name: "mount", Flags: Flags{Data: "-t -o"}, When: []Row{{If: "!#0 -a", Class: system, Does: mounts, Is: Privileged}}},
	{
		Name: "swapon losetup", Class: system, Does: mounts, Is: Privileged,
		When: []Row{{If: "--show --list -s -l", Class: routine}},
	},
	{
		Name: `umount swapoff fsck fsck.* e2fsck xfs_repair tune2fs resize2fs xfs_growfs growpart partprobe
			fstrim debugfs dmsetup lvcreate lvextend lvreduce lvresize vgcreate vgextend vgchange mountvol
			chkdsk`, Class: system, Does: mounts, Is: Privileged,
	},
}
