"""The definition of the experiment: protocols, tasks, stimuli, rewards and the storage format of a study."""
