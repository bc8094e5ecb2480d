package programs

const (
	destroysVolume = "destroys a volume and its data"
	changesCluster = "changes a cluster"
	dockerValues   = `-e -p -u -w -h -l -m -c -a --env --publish --user --workdir --hostname --label --memory
		--name --network --net --entrypoint --platform --restart --cpus --add-host --pid --ipc --cap-add
		--cap-drop --device --gpus --security-opt --shm-size --tmpfs --ulimit --pull --expose --link --dns
		--volumes-from --log-driver --log-opt --health-cmd --index --userns --group-add --runtime
		--stop-timeout`
)

var (
	dockerSocket = &Needs{Paths: "/var/run/docker.sock /run/docker.sock ~/.docker", Env: "DOCKER_* CONTAINER_HOST"}
	kubeConfig   = &Needs{Paths: "~/.kube ~/.aws ~/.config/gcloud ~/.azure", Env: "KUBECONFIG AWS_* HELM_*"}

	// runIn is the row of a subcommand that takes an image or a container, and a command for it.
	runIn = Row{
		Name: "run create exec", Is: RunsElsewhere, First: []Role{Data}, Rest: Command,
		Flags: Flags{Data: dockerValues, Mount: "-v --volume --mount", Read: "--env-file"},
		When: []Row{
			{
				If: "--privileged --pid=host --cap-add=ALL --cap-add=SYS_ADMIN", Class: system,
				Does: "gives a container the machine's privileges",
			},
			{If: "-H=ssh:* --host=ssh:*", Class: publish, Does: "runs a command on another machine"},
		},
	}
	builds = Row{
		Name: "build bake", Rest: Guess,
		Flags: Flags{
			Data:  "-t --tag --build-arg --target --platform --label -o --output",
			Read:  "-f --file",
			Guess: "--secret",
		},
		When: []Row{
			{If: "--push --output=*push=true* -o=*push=true* --output=type=registry*", Class: publish, Does: releases},
		},
	}
	pushesImage = Row{Name: "push", Class: publish, Does: releases}
	copies      = Row{Name: "cp", Is: InContainer, Rest: Read, Last: Into}
	savesImage  = Row{Name: "save export load import", Flags: Flags{Write: "-o --output", Read: "-i --input"}}
	removesBox  = Row{Name: "rm remove", When: []Row{{If: "-v --volumes", Class: irreversible, Does: destroysVolume}}}

	composeFlags = Flags{
		Data:   "-p --project-name --profile --rmi",
		Read:   "-f --file --env-file",
		Folder: "--project-directory",
	}
	composeCommands = []Row{
		runIn, pushesImage, copies,
		{Name: "logs", Flags: Flags{Attached: "-f"}},
		{
			Name:  "down rm",
			Flags: Flags{Attached: "-f"},
			When:  []Row{{If: "-v --volumes -f=*v*", Class: irreversible, Does: destroysVolume}},
		},
	}
)

// containers holds Docker, Kubernetes and their kin.
var containers = []Row{
	{
		Name: "docker podman nerdctl finch buildah", Needs: dockerSocket,
		Flags: Flags{Data: "-H --host --context --log-level", Read: "--config"},
		Sub: []Row{
			runIn, builds, pushesImage, copies, savesImage, removesBox,
			{
				Name: "container image buildx builder manifest",
				Sub:  []Row{runIn, builds, pushesImage, copies, savesImage, removesBox},
			},
			{Name: "compose", Flags: composeFlags, Sub: composeCommands},
			{Name: "volume", Sub: []Row{{Name: "rm remove prune", Class: irreversible, Does: destroysVolume}}},
			{
				Name: "system",
				Sub: []Row{
					{
						Name: "prune reset", Class: irreversible,
						Does: "destroys unused containers, images and, if told, volumes",
					},
				},
			},
			{Name: "login logout", Class: secret, Does: signsIn},
			{Name: "stack service swarm node secret", Class: publish, Does: changesCluster, Sub: []Row{
				{Name: "ls ps inspect logs services"}, {Name: "rm remove leave", Class: irreversible},
			}},
		},
	},
	{Name: "docker-compose podman-compose", Needs: dockerSocket, Flags: composeFlags, Sub: composeCommands},
	{Name: "skopeo crane oras cosign ko regctl", Needs: dockerSocket, When: []Row{
		{If: "delete", Class: irreversible, Does: withdraws},
		{If: "push copy cp sync sign publish tag", Class: publish, Does: releases},
	}},
	{
		Name: "kind minikube k3d vagrant multipass limactl colima lxc incus virsh vboxmanage", Is: RunsCode,
		Needs: dockerSocket,
		When: []Row{
			{
				If: "delete destroy undefine purge unregistervm vol-delete", Class: irreversible,
				Does: "destroys a machine or a cluster",
			},
		},
	},

	{
		Name: "kubectl oc", Needs: kubeConfig, Class: publish, Does: changesCluster,
		Flags: Flags{
			Data: `-n -l -o -c -p -s --namespace --context --cluster --user --selector --output --container
				--server --as --image --type --patch --from-literal`,
			Read: "-k --kubeconfig --kustomize --from-env-file", Guess: "-f --filename --from-file",
		},
		Sub: []Row{
			{
				Name: "get",
				When: []Row{{If: "secret*&-o secret*&--output", Class: secret, Does: "reads a cluster's secrets"}},
			},
			{Name: "logs", Flags: Flags{Attached: "-f -p"}},
			{
				Name: `describe top explain version diff wait events api-* cluster-info kustomize port-forward
					proxy auth completion options plugin whoami status`,
			},
			{Name: "rollout", Class: publish, Does: changesCluster, Sub: []Row{{Name: "status history"}}},
			{Name: "config", Class: outside, Sub: []Row{
				{Name: "current-context get-*"},
				{Name: "view", When: []Row{{If: "--raw --flatten", Class: secret, Does: signsIn}}},
			}},
			{Name: "delete", Class: irreversible, Does: "deletes resources of a cluster"},
			{
				Name: "apply replace", Class: publish, Does: changesCluster,
				When: []Row{{If: "--prune --force", Class: irreversible}},
			},
			{
				Name: "exec run rsh debug", Is: RunsElsewhere, Class: publish, Does: "runs a command in a cluster",
				First: []Role{Data}, Rest: Command,
			},
			{Name: "cp", Is: Remote, Rest: Read, Last: Into},
		},
	},
	{
		Name: "helm helmfile", Needs: kubeConfig,
		Flags: Flags{Data: "-n -e --namespace --kube-context --set --version", Read: "-f --values --kubeconfig"},
		Rest:  Guess,
		Sub: []Row{
			{Name: "install upgrade rollback push test apply sync", Class: publish, Does: changesCluster, Rest: Guess},
			{Name: "uninstall delete del un destroy", Class: irreversible, Does: "deletes a release from a cluster"},
		},
	},
	{
		Name: "argocd flux istioctl skaffold eksctl kops velero nomad consul kubeadm", Is: Nested,
		Needs: kubeConfig,
		Sub: []Row{
			{Name: "get list describe status diff version"},
			{Name: "delete uninstall destroy purge reset", Class: irreversible},
			{
				Name: `create apply sync install deploy run upgrade update bootstrap reconcile rollback scale
					set put stop`,
				Class: publish, Does: changesCluster,
			},
		},
	},
}
